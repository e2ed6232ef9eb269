// RUN: disc-opt %s --disc-tensor-normalize -o %t
// RUN: disc-opt %t --disc-tensor-choose-layouts | FileCheck %s --implicit-check-not=disc_ral.layout
// RUN: disc-opt %t --disc-tensor-choose-layouts --canonicalize --cse --disc-tensor-choose-layouts \
// RUN:   | FileCheck %s --implicit-check-not=disc_ral.layout

!image = tensor<1x8x4x4xf32>

// CHECK-LABEL: func.func @channels(
// CHECK: %[[SUMS:.*]] = linalg.generic
// CHECK: disc_ral.layout %[[SUMS]] innermost 1
// CHECK: %[[NEXT:.*]] = linalg.generic
// CHECK: disc_ral.layout %[[NEXT]] innermost 1
func.func @channels(%x: tensor<1x3x6x6xf32>, %filter: tensor<8x3x3x3xf32>, %y: !image) -> !image {
  %0 = linalg.conv_2d_nchw_fchw ins(%x, %filter : tensor<1x3x6x6xf32>, tensor<8x3x3x3xf32>) outs(%y : !image) -> !image
  %1 = arith.addf %y, %0 : !image
  return %1 : !image
}

// The transpose is only strides, and the op after it follows those.
// CHECK-LABEL: func.func @transposed(
// CHECK: math.exp
// CHECK: disc_ral.layout %{{.*}} innermost 0
func.func @transposed(%x: tensor<4x8xf32>, %y: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %0 = linalg.transpose ins(%x : tensor<4x8xf32>) outs(%y : tensor<8x4xf32>) permutation = [1, 0]
  %1 = math.exp %0 : tensor<8x4xf32>
  return %1 : tensor<8x4xf32>
}

// CHECK-LABEL: func.func @row_major(
func.func @row_major(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %0 = math.exp %x : tensor<4x8xf32>
  return %0 : tensor<4x8xf32>
}
