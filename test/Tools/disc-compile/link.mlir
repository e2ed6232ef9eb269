// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{clang} = clang -I%source/include
// DEFINE: %{run} = disc-run libp.so

// The same sources, loaded, as bitcode and as unoptimized text, give the same
// results.

// RUN: %cc -shared -fPIC %S/Inputs/library.c -o c.so
// RUN: %cxx -shared -fPIC %S/Inputs/library.cpp -o cxx.so
// RUN: disc-run %s --load ./c.so --load ./cxx.so --input i64=6 --input i1=0 | FileCheck %s
// RUN: %{clang} -O0 -S -emit-llvm %S/Inputs/library.c -o c.ll
// RUN: %{clang} -O0 -S -emit-llvm -std=c++17 %S/Inputs/library.cpp -o cxx.ll
// RUN: disc-compile %s -o . --name p --link c.ll --link cxx.ll 2>&1 | not grep .
// RUN: %{run} --input i64=6 --input i1=0 | FileCheck %s
// RUN: %{run} --describe | FileCheck %s --check-prefix=LINKED --implicit-check-not=import
// RUN: %{clang} -O2 -flto -c %S/Inputs/library.c -o c.bc
// RUN: %{clang} -O2 -flto -c -std=c++17 %S/Inputs/library.cpp -o cxx.bc
// RUN: disc-compile %s -o . --name p --link c.bc --link cxx.bc --dump-dir d --dump llvm-optimized --dump-only folded 2>&1 | not grep .
// RUN: %{run} --input i64=6 --input i1=0 | FileCheck %s
// RUN: %{run} --describe | FileCheck %s --check-prefix=LINKED --implicit-check-not=import
// CHECK: i64=-36
// CHECK-NEXT: i64=2
// CHECK-NEXT: i32=41
// LINKED-COUNT-5: linked

// A handler is specialised on its config and shapes, here down to constants.
// What is not used is dropped, and nothing more is exported.

// RUN: FileCheck %s --check-prefix=FOLDED < d/000-host-optimized.ll
// FOLDED: define {{.*}} @p.folded(
// FOLDED-NOT: {{fadd|mul|strcmp}}
// FOLDED: store i64 81
// FOLDED-NOT: {{fadd|mul|strcmp}}
// FOLDED: store float 1.000000e+01
// RUN: not grep 'text of an unused handler' libp.so
// RUN: llvm-nm --extern-only --defined-only p.o | not grep -v ' p_disc_ral_module$'

// Failures keep their place.

// RUN: not %{run} --input i64=-1 --input i1=0 2>&1 | grep 'link.mlir:.*: a negative value'
// RUN: not %{run} --input i64=1 --input i1=1 2>&1 | grep 'link.mlir:.*: thrown in a handler'

// A name that is made at run time is linked in, and resolved at load.

// RUN: %{clang} -O2 -flto -c -std=c++17 -DNAME_FROM_ENVIRONMENT %S/Inputs/library.cpp -o late.bc
// RUN: echo 'func.func @f(%%c: !disc_ral.context, %%u: i1) -> f64 { %%v = disc_ral.dispatch %%c, "late"() : () -> f64 return %%v : f64 }' > late.mlir
// RUN: env HANDLER=late disc-run late.mlir --link late.bc --input i1=0 2>&1 | FileCheck %s --check-prefix=LATE
// LATE: warning: a linked library works out a handler's name or function as it runs
// LATE: f64=7.5

// What cannot be linked.

// DEFINE: %{fails} = not disc-compile %s -o bad
// RUN: %{clang} --target=aarch64-linux-gnu -O2 -flto -c %S/Inputs/library.c -o arm.bc
// RUN: %{fails} --target-triple riscv64-linux-gnu --link arm.bc 2>&1 | grep "'arm.bc' was compiled for aarch64-unknown-linux-gnu, but the target is riscv64"
// RUN: %{clang} --target=aarch64-linux-gnu -march=armv8-a+sve -O2 -flto -c %S/Inputs/library.c -o sve.bc
// RUN: %{fails} --target-triple aarch64-linux-gnu --link sve.bc 2>&1 | grep "features that the target lacks: .*sve"
// RUN: %{fails} --link c.so 2>&1 | grep "it is machine code"
// RUN: %{fails} --link absent.bc 2>&1 | grep "cannot read 'absent.bc'"
// RUN: head -c 1000 c.bc > short.bc && %{fails} --link short.bc 2>&1 | grep "is not valid LLVM bitcode or IR"
// RUN: %{fails} --link c.bc --link c.ll 2>&1 | grep "cannot link 'c.ll': .*negate"
// RUN: echo 'define i32 @negate() { ret i32 0 }' > wrong.ll
// RUN: %{fails} --link wrong.ll 2>&1 | grep "the program calls 'negate' as i64 (i64), but a linked library defines it as i32 ()"
// RUN: disc-compile %source/docs/examples/sum.mlir -o . --link c.bc 2>&1 | grep "warning: the linked libraries serve none"

// On another architecture, with exceptions.

// RUN: %{clang} --target=aarch64-linux-gnu -O2 -flto -c -std=c++17 %S/Inputs/library.cpp -o armxx.bc
// RUN: %on-aarch64 %s --link arm.bc --link armxx.bc -- --input i64=6 --input i1=0 | FileCheck %s
// RUN: not %on-aarch64 %s --link arm.bc --link armxx.bc -- --input i64=6 --input i1=1 2>&1 | grep 'thrown in a handler'

func.func private @negate(i64) -> i64

func.func @main(%ctx: !disc_ral.context, %x: i64, %fails: i1) -> (i64, i64, i32) {
  %square = disc_ral.dispatch %ctx, "apply"(%x) {backend_config = "square"} : (i64) -> i64
  %negated = call @negate(%square) : (i64) -> i64
  %first = disc_ral.dispatch %ctx, "count"() : () -> i64
  %second = disc_ral.dispatch %ctx, "count"() : () -> i64
  %visits = disc_ral.dispatch %ctx, "visits"(%fails) : (i1) -> i32
  %offset = disc_ral.dispatch %ctx, "offset"(%visits) : (i32) -> i32
  return %negated, %second, %offset : i64, i64, i32
}

memref.global "private" constant @values : memref<4xf32> = dense<[1.0, 2.0, 3.0, 4.0]>

func.func @folded(%ctx: !disc_ral.context) -> (i64, f32) {
  %nine = arith.constant 9 : i64
  %square = disc_ral.dispatch %ctx, "apply"(%nine) {backend_config = "square"} : (i64) -> i64
  %values = memref.get_global @values : memref<4xf32>
  %total = disc_ral.dispatch %ctx, "total"(%values) : (memref<4xf32>) -> f32
  return %square, %total : i64, f32
}
