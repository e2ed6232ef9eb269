// RUN: disc-opt %s --disc-tensor-normalize --disc-tensor-narrow-products | FileCheck %s

#gpu = #disc_ral.device<"cuda">
!narrow = tensor<8x8xf16>
!wide = tensor<8x8xf32>

// CHECK-LABEL: func.func @through_moves(
// CHECK: %[[SLICE:.*]] = tensor.extract_slice %arg0[0, 1] {{.*}} to tensor<8x7xf16>
// CHECK: %[[PADDED:.*]] = tensor.pad %[[SLICE]]
// CHECK: %[[TURNED:.*]] = linalg.generic {{.*}} ins(%[[PADDED]] : tensor<8x8xf16>)
// CHECK: linalg.generic {{.*}} ins(%arg0, %[[TURNED]] : tensor<8x8xf16>, tensor<8x8xf16>)
// CHECK-COUNT-2: arith.extf
// CHECK-NEXT: arith.mulf
func.func @through_moves(%x: !narrow, %c: !wide) -> !wide attributes {disc_ral.device = #gpu} {
  %zero = arith.constant 0.0 : f32
  %a = arith.extf %x : !narrow to !wide
  %slice = tensor.extract_slice %a[0, 1] [8, 7] [1, 1] : !wide to tensor<8x7xf32>
  %padded = tensor.pad %slice low[0, 0] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<8x7xf32> to !wide
  %b = linalg.transpose ins(%padded : !wide) outs(%c : !wide) permutation = [1, 0]
  %0 = linalg.matmul ins(%a, %b : !wide, !wide) outs(%c : !wide) -> !wide
  return %0 : !wide
}

// CHECK-LABEL: func.func @constants(
// CHECK: linalg.generic {{.*}} ins(%arg0, %{{.*}} : tensor<8x8xf16>, tensor<8x8xf16>)
// CHECK: linalg.generic {{.*}} ins(%arg0, %{{.*}} : tensor<8x8xf16>, tensor<8x8xf32>)
func.func @constants(%x: !narrow, %c: !wide) -> !wide attributes {disc_ral.device = #gpu} {
  %exact = arith.constant dense<0.5> : !wide
  %inexact = arith.constant dense<0.1> : !wide
  %a = arith.extf %x : !narrow to !wide
  %0 = linalg.matmul ins(%a, %exact : !wide, !wide) outs(%c : !wide) -> !wide
  %1 = linalg.matmul ins(%a, %inexact : !wide, !wide) outs(%0 : !wide) -> !wide
  return %1 : !wide
}

// The product widens its factors once more.
// CHECK-LABEL: func.func @twice(
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg0 :
// CHECK-COUNT-2: arith.extui %{{.*}} : i8 to i64
// CHECK-NEXT: arith.muli
func.func @twice(%x: tensor<8x8xi8>, %c: tensor<8x8xi64>) -> tensor<8x8xi64> attributes {disc_ral.device = #gpu} {
  %a = arith.extui %x : tensor<8x8xi8> to tensor<8x8xi32>
  %0 = linalg.matmul ins(%a, %a : tensor<8x8xi32>, tensor<8x8xi32>) outs(%c : tensor<8x8xi64>) -> tensor<8x8xi64>
  return %0 : tensor<8x8xi64>
}

// CHECK-LABEL: func.func @on_cpu(
// CHECK: linalg.generic {{.*}} ins(%{{.*}}, %arg0 : tensor<8x8xf32>, tensor<8x8xf16>)
func.func @on_cpu(%x: !narrow, %c: !wide) -> !wide attributes {disc_ral.device = #disc_ral.device<"cpu">} {
  %a = arith.extf %x : !narrow to !wide
  %0 = linalg.matmul ins(%a, %a : !wide, !wide) outs(%c : !wide) -> !wide
  return %0 : !wide
}

// The matrix stays narrow, though it comes first.
// CHECK-LABEL: func.func @narrow_sum(
// CHECK: linalg.generic {{.*}} ins(%arg0, %{{.*}} : tensor<8x8xf16>, tensor<8xf32>) outs(%{{.*}} : tensor<8xf32>)
// CHECK: arith.truncf
func.func @narrow_sum(%w: !narrow, %x: tensor<8xf16>) -> tensor<8xf16> attributes {disc_ral.device = #disc_ral.device<"cpu">} {
  %0 = linalg.matvec ins(%w, %x : !narrow, tensor<8xf16>) outs(%x : tensor<8xf16>) -> tensor<8xf16>
  return %0 : tensor<8xf16>
}
