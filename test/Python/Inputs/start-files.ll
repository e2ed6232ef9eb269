; A linked library that needs what only a C compiler's own files define.

@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }]
  [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr null }]
@__cpu_model = external dso_local global [4 x i32]
@text = private constant [9 x i8] c"unloaded\00"

declare i32 @atexit(ptr)
declare i32 @puts(ptr)
declare i32 @fflush(ptr)
declare void @__cpu_indicator_init()

define internal void @stop() {
  call i32 @puts(ptr @text)
  call i32 @fflush(ptr null)
  ret void
}

define internal void @start() {
  call void @__cpu_indicator_init()
  %vendor = load volatile i32, ptr @__cpu_model
  call i32 @atexit(ptr @stop)
  ret void
}
