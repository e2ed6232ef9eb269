// DEFINE: %{opt} = disc-opt --mlir-print-debuginfo
// DEFINE: %{target} = 'triple=x86_64-linux-gnu cpu=haswell checked'
// RUN: disc-opt %s --disc-gpu-to-cpu=%{target} -o %t
// RUN: FileCheck %s < %t

// The passes give the same, one at a time and through text.
// RUN: %{opt} %s --disc-cpu-configure=%{target} \
// RUN:   | %{opt} --disc-cpu-specialize \
// RUN:   | %{opt} --disc-cpu-flatten \
// RUN:   | %{opt} --disc-cpu-insert-checks \
// RUN:   | %{opt} --disc-cpu-lower-threads \
// RUN:   | %{opt} --disc-cpu-scalarize \
// RUN:   | %{opt} --disc-cpu-choose-lanes \
// RUN:   | %{opt} --disc-cpu-emit-warps \
// RUN:   | %{opt} --disc-cpu-vector-math \
// RUN:   | %{opt} --disc-cpu-move-to-host \
// RUN:   | disc-opt | diff %t -

// Upstream's simplifications may run between any two.
// DEFINE: %{clean} = --canonicalize --cse
// RUN: disc-opt %s --disc-cpu-configure=%{target} \
// RUN:   %{clean} --disc-cpu-specialize \
// RUN:   %{clean} --disc-cpu-flatten \
// RUN:   %{clean} --disc-cpu-insert-checks \
// RUN:   %{clean} --disc-cpu-lower-threads \
// RUN:   %{clean} --disc-cpu-scalarize \
// RUN:   %{clean} --disc-cpu-choose-lanes \
// RUN:   %{clean} --disc-cpu-emit-warps \
// RUN:   %{clean} --disc-cpu-vector-math \
// RUN:   %{clean} --disc-cpu-move-to-host \
// RUN:   | FileCheck %s

// CHECK: gpu.module @m {
// CHECK-NEXT: llvm.func @k() attributes {gpu.kernel}
// CHECK-NEXT: }
// CHECK: gpu.launch_func @m::@k
// CHECK: disc_ral.kernel @m::@k "m::k" {block = array<i32: 64, 1, 1>
// CHECK-SAME: vector_width = 32
// CHECK-SAME: plans = [@m_k_plan], runs = [@m_k_run]
// CHECK: llvm.func internal @m_k_run(
// CHECK-SAME: target_cpu = "haswell"
// CHECK: llvm.call @_ZGVdN4v_sin(
// CHECK: llvm.func internal @m_k_plan(
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @k(%x: memref<64xf32>, %n: index) workgroup(%tile: memref<64xf32, 3>) kernel {
      %t = gpu.thread_id x
      %v = memref.load %x[%t] : memref<64xf32>
      memref.store %v, %tile[%t] : memref<64xf32, 3>
      gpu.barrier
      %inside = arith.cmpi ult, %t, %n : index
      %from = scf.if %inside -> index {
        scf.yield %n : index
      } else {
        scf.yield %t : index
      }
      %w = memref.load %tile[%from] : memref<64xf32, 3>
      %s = math.sin %w : f32
      memref.store %s, %x[%t] : memref<64xf32>
      cf.assert %inside, "outside"
      gpu.return
    }
  }
  func.func @host(%x: memref<64xf32>, %n: index) {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%x : memref<64xf32>, %n : index)
    return
  }
}
