// RUN: disc-opt %s --disc-cuda-schedule-fusions | FileCheck %s
// RUN: disc-opt %s --canonicalize --cse --disc-cuda-schedule-fusions | FileCheck %s

#cpu = #disc_ral.device<"cpu">
#cuda = #disc_ral.device<"cuda">
#matmul = {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
           iterator_types = ["parallel", "parallel", "reduction"]}
!rows = tensor<?x64xf32>

// CHECK-LABEL: func.func @rows(
// CHECK: disc_ral.compute @map_0(
func.func @rows(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> attributes {disc_ral.device = #cuda} {
  %0 = disc_ral.fusion sizes(%n) ins(%x : tensor<?xf32>) -> tensor<?xf32> {
  ^bb0(%rows: index, %stored: tensor<?xf32>):
    %a = disc_ral.view %stored[%rows] innermost 0 : tensor<?xf32> to tensor<?x48xf32>
    disc_ral.yield %a : tensor<?x48xf32>
  }
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @equal(
// CHECK: disc_ral.compute @map_0(
func.func @equal(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> attributes {disc_ral.device = #cuda} {
  %0 = disc_ral.fusion sizes(%n) ins(%x : tensor<?xf32>) -> tensor<?xf32> {
  ^bb0(%rows: index, %stored: tensor<?xf32>):
    %a = disc_ral.view %stored[%rows] innermost 0 : tensor<?xf32> to tensor<?x48xf32>
    disc_ral.yield %a : tensor<?x48xf32>
  }
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @elsewhere(
// CHECK: disc_ral.fusion
func.func @elsewhere(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> attributes {disc_ral.device = #cpu} {
  %0 = disc_ral.fusion sizes(%n) ins(%x : tensor<?xf32>) -> tensor<?xf32> {
  ^bb0(%rows: index, %stored: tensor<?xf32>):
    %a = disc_ral.view %stored[%rows] innermost 0 : tensor<?xf32> to tensor<?x48xf32>
    disc_ral.yield %a : tensor<?x48xf32>
  }
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @tiles(
// CHECK: arith.constant dense_resource<packed> : tensor<4096xf32>
// CHECK: disc_ral.compute @matmul_0(
func.func @tiles(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> attributes {disc_ral.device = #cuda} {
  %0 = disc_ral.fusion sizes(%n) ins(%x : tensor<?xf32>) -> tensor<?xf32> {
  ^bb0(%rows: index, %stored: tensor<?xf32>):
    %a = disc_ral.view %stored[%rows] : tensor<?xf32> to !rows
    %w = arith.constant dense<2.0> : tensor<64x64xf32>
    %1 = linalg.generic #matmul ins(%a, %w : !rows, tensor<64x64xf32>) outs(%a : !rows) {
    ^bb0(%left: f32, %right: f32, %sum: f32):
      %2 = arith.mulf %left, %right : f32
      %3 = arith.addf %sum, %2 : f32
      linalg.yield %3 : f32
    } -> !rows
    disc_ral.product %1 : !rows
    disc_ral.yield %1 : !rows
  }
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func.func @library(
// CHECK: disc_ral.compute @matmul_1(
func.func @library(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> attributes {disc_ral.device = #cuda} {
  %0 = disc_ral.fusion sizes(%n) ins(%x : tensor<?xf32>) -> tensor<?xf32> {
  ^bb0(%rows: index, %stored: tensor<?xf32>):
    %a = disc_ral.view %stored[%rows] : tensor<?xf32> to !rows
    %w = arith.constant dense<2.0> : tensor<64x64xf32>
    %1 = linalg.generic #matmul ins(%a, %w : !rows, tensor<64x64xf32>) outs(%a : !rows) {
    ^bb0(%left: f32, %right: f32, %sum: f32):
      %2 = arith.mulf %left, %right : f32
      %3 = arith.addf %sum, %2 : f32
      linalg.yield %3 : f32
    } -> !rows
    disc_ral.product %1 library "cublas" : !rows
    disc_ral.yield %1 : !rows
  }
  return %0 : tensor<?xf32>
}

// The transpose has a kernel with 32-bit positions, and one for larger sizes.
// CHECK-LABEL: func.func private @map_0(
// CHECK-SAME: disc_ral.device = #cuda, disc_ral.scheduled
// CHECK: scf.if
// CHECK:   gpu.launch {{.*}} dynamic_shared_memory_size
// CHECK:     arith.divui {{.*}} : i32
// CHECK:     gpu.barrier
// CHECK: } else {
// CHECK:   gpu.launch
// CHECK-NOT: arith.divui {{.*}} : i32

// One row, large tiles, small tiles, and any size or alignment.
// CHECK-LABEL: func.func private @matmul_0(
// CHECK: memref.extract_aligned_pointer_as_index
// CHECK: gpu.launch
// CHECK:   vector.load {{.*}} {alignment = 16 : i64}
// CHECK:   gpu.shuffle
// CHECK: gpu.launch
// CHECK:   nvgpu.device_async_copy {{.*}}, 4, %
// CHECK: gpu.launch
// CHECK:   nvgpu.device_async_copy {{.*}}, 4, %
// CHECK: gpu.launch
// CHECK:   nvgpu.device_async_copy {{.*}}, 1, %
// CHECK-NOT: gpu.launch
// CHECK-LABEL: func.func private @matmul_1(
// CHECK: disc_ral.dispatch %{{.*}}, "ral_cublas_matmul"
