// RUN: disc-opt %s --split-input-file --disc-cuda-lay-out-buffers | FileCheck %s

// A narrow atomic updates a whole word.
// CHECK-LABEL: llvm.mlir.global internal @bytes()
// CHECK-SAME: alignment = 8 {{.*}} !llvm.array<8 x i8>
gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
  llvm.mlir.global internal @bytes() {addr_space = 3 : i32} : !llvm.array<5 x i8>
  llvm.func @k(%x: i8) attributes {gpu.kernel} {
    %bytes = llvm.mlir.addressof @bytes : !llvm.ptr<3>
    %old = llvm.atomicrmw add %bytes, %x monotonic : !llvm.ptr<3>, i8
    llvm.return
  }
}

// -----

// CHECK-LABEL: llvm.func @stack()
// CHECK: llvm.alloca {{.*}} {alignment = 16 : i64}
// CHECK: llvm.br
gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
  llvm.func @stack() attributes {gpu.kernel} {
    llvm.br ^later
  ^later:
    %count = llvm.mlir.constant(100 : i64) : i64
    %buffer = llvm.alloca %count x f32 : (i64) -> !llvm.ptr
    llvm.return
  }
}

// -----

// CHECK-LABEL: llvm.func @large()
// CHECK: llvm.mlir.addressof @disc_ral_shared
// CHECK: llvm.mlir.global external @disc_ral_shared() {{.*}} !llvm.array<0 x i8>
// CHECK: %[[BYTES:.*]] = arith.constant 60000 : i32
// CHECK: gpu.launch_func {{.*}} dynamic_shared_memory_size %[[BYTES]]
module attributes {gpu.container_module} {
  gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
    llvm.mlir.global internal @tile() {addr_space = 3 : i32} : !llvm.array<15000 x f32>
    llvm.func @large() attributes {gpu.kernel} {
      %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
      llvm.return
    }
  }
  func.func @main(%n: index) {
    gpu.launch_func @m::@large blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
  disc_ral.kernel @m::@large "m::large"
}
