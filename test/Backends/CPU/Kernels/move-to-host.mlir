// RUN: disc-opt %s --disc-cpu-move-to-host | FileCheck %s

// CHECK: llvm.func @free(!llvm.ptr)
// CHECK-NEXT: llvm.func @m_table()
llvm.func @m_table()

// CHECK-NEXT: llvm.mlir.global internal @m_table_0(7 : i32)
// CHECK-NEXT: gpu.module @m attributes {disc_ral.original = "source"} {
// CHECK-NEXT: llvm.func @k() attributes {gpu.kernel}
// CHECK-NEXT: }
// CHECK-NEXT: disc_ral.kernel @m::@k "source::k" {block = array<i32: 32, 1, 1>, plans = [@m_plan], runs = [@m_k_run]}
// CHECK-NEXT: llvm.func internal @m_k_run()
// CHECK-NEXT: llvm.mlir.addressof @m_table_0
// CHECK-NEXT: llvm.call @free(
// CHECK: llvm.func internal @m_plan()
// CHECK-NOT: unused
gpu.module @m attributes {disc_ral.device = "cpu", disc_ral.original = "source"} {
  disc_ral.cpu_kernel @k "k" emitted lanes 8 along thread_x
      {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>,
       plans = [@plan], runs = [@k_run]}
  llvm.func @k() attributes {gpu.kernel}
  llvm.func internal @plan() {
    llvm.return
  }
  llvm.func internal @k_run() {
    %table = llvm.mlir.addressof @table : !llvm.ptr
    llvm.call @free(%table) : (!llvm.ptr) -> ()
    llvm.return
  }
  llvm.func @free(!llvm.ptr)
  llvm.mlir.global external @table(7 : i32) : i32
  llvm.mlir.global external @unused(0 : i32) : i32
}
