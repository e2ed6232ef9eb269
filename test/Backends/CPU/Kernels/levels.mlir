// RUN: disc-opt %s --disc-gpu-to-cpu='triple=x86_64-linux-gnu features=-avx512f levels=x86-64-v3,x86-64-v4' \
// RUN:   | FileCheck %s
// RUN: not disc-opt %s --disc-gpu-to-cpu='triple=x86_64-linux-gnu levels=x86-64-v9' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNKNOWN

// UNKNOWN: unknown CPU 'x86-64-v9'

// The levels share one copy of the module's global.
// CHECK: llvm.mlir.global internal @m_scale(
// CHECK-NOT: llvm.mlir.global

// CHECK: disc_ral.kernel @m::@k
// CHECK-SAME: plans = [@m_k_plan, @m_k_x86_64_v3_plan, @m_k_x86_64_v4_plan]
// CHECK-SAME: runs = [@m_k_run, @m_k_x86_64_v3_run, @m_k_x86_64_v4_run]

// CHECK-LABEL: llvm.func internal @m_k_run(
// CHECK-SAME: target_cpu = "x86-64"
// CHECK: llvm.mlir.addressof @m_scale :
// CHECK: llvm.call @_ZGVbN2v_sin(

// CHECK-LABEL: llvm.func internal @m_k_x86_64_v3_run(
// CHECK-SAME: target_cpu = "x86-64-v3"
// CHECK: llvm.mlir.addressof @m_scale :
// CHECK: llvm.call @_ZGVdN4v_sin(

// A level lists its own features, or LLVM would give it the base's.
// CHECK-LABEL: llvm.func internal @m_k_x86_64_v4_run(
// CHECK-SAME: target_cpu = "x86-64-v4"
// CHECK-SAME: "+avx512f"
// CHECK: llvm.mlir.addressof @m_scale :
// CHECK: llvm.call @_ZGVeN8v_sin(
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    memref.global "private" @scale : memref<f32> = dense<2.0>
    gpu.func @k(%x: memref<32xf32>) kernel {
      %i = gpu.thread_id x
      %scale = memref.get_global @scale : memref<f32>
      %by = memref.load %scale[] : memref<f32>
      %v = memref.load %x[%i] : memref<32xf32>
      %s = math.sin %v : f32
      %w = arith.mulf %s, %by : f32
      memref.store %w, %x[%i] : memref<32xf32>
      gpu.return
    }
  }
  func.func @f(%x: memref<32xf32>) {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1) args(%x : memref<32xf32>)
    return
  }
}
