// DEFINE: %{passes} = --disc-cpu-specialize --disc-cpu-flatten --disc-cpu-lower-threads --disc-cpu-scalarize \
// DEFINE:   --disc-cpu-choose-lanes --disc-cpu-emit-warps
// RUN: disc-opt %s --disc-cpu-configure='triple=x86_64-linux-gnu cpu=haswell' %{passes} --split-input-file \
// RUN:   | FileCheck %s

// Each side of the barrier is a loop over two groups, which keep their values.
// CHECK-LABEL: disc_ral.cpu_kernel @two_groups "two_groups" emitted
// CHECK-SAME: figures = {gathers = 0 : i64, scalarized_ops = 0 : i64, vector_width = 32 : i64}
// CHECK-SAME: plans = [@two_groups_plan], runs = [@two_groups_run]
// CHECK-NEXT: llvm.func @two_groups() attributes {gpu.kernel}
// CHECK: llvm.func internal @two_groups_run(
// CHECK: %[[V:.*]] = llvm.load {{.*}} -> vector<32xf32>
// CHECK: llvm.store %[[V]],
// CHECK: cf.cond_br
// CHECK: %[[KEPT:.*]] = llvm.load {{.*}} -> vector<32xf32>
// CHECK: math.sin %[[KEPT]] : vector<32xf32>
// CHECK: llvm.func internal @two_groups_plan(
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @two_groups(%x: memref<64xf32>) kernel {
      %t = gpu.thread_id x
      %v = memref.load %x[%t] : memref<64xf32>
      gpu.barrier
      %w = math.sin %v : f32
      memref.store %w, %x[%t] : memref<64xf32>
      gpu.return
    }
  }
  func.func @host(%x: memref<64xf32>) {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    gpu.launch_func @m::@two_groups blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%x : memref<64xf32>)
    return
  }
}

// -----

// CHECK-LABEL: llvm.func internal @one_group_run(
// CHECK: %[[V:.*]] = llvm.load {{.*}} -> vector<32xf32>
// CHECK-NEXT: math.sin %[[V]]
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @one_group(%x: memref<64xf32>) kernel {
      %t = gpu.thread_id x
      %v = memref.load %x[%t] : memref<64xf32>
      gpu.barrier
      %w = math.sin %v : f32
      memref.store %w, %x[%t] : memref<64xf32>
      gpu.return
    }
  }
  func.func @host(%x: memref<64xf32>) {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    gpu.launch_func @m::@one_group blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%x : memref<64xf32>)
    return
  }
}

// -----

// CHECK-LABEL: llvm.func internal @stops_run(
// CHECK: llvm.call %
// CHECK-NEXT: %[[TRUE:.*]] = llvm.mlir.constant(true)
// CHECK-NEXT: llvm.cond_br %[[TRUE]], ^[[EXIT:bb[0-9]+]],
// CHECK: ^[[EXIT]]:
// CHECK-NEXT: llvm.return
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @stops(%fine: i1) kernel {
      cf.assert %fine, "no"
      gpu.return
    }
  }
  func.func @host(%fine: i1) {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    gpu.launch_func @m::@stops blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%fine : i1)
    return
  }
}
