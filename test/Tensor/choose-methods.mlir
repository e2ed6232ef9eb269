// RUN: disc-opt %s --disc-tensor-normalize --disc-tensor-simplify-sizes --disc-tensor-choose-layouts -o %t
// RUN: disc-opt %t --disc-tensor-choose-methods | FileCheck %s --implicit-check-not=disc_ral.product --implicit-check-not=relayout
// RUN: disc-opt %t --disc-tensor-choose-methods --canonicalize --cse --disc-tensor-choose-methods \
// RUN:   | FileCheck %s --implicit-check-not=disc_ral.product --implicit-check-not=relayout

#avx2 = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["x86-64-v3"]>
#gpu = #disc_ral.device<"cuda">
#cublas = #disc_ral.device<"cuda", libraries = ["cublas"]>
!m = tensor<?x?xf32>

// The copy comes after the checks of the sizes that it uses.
// CHECK-LABEL: func.func @on_cpu(
// CHECK-COUNT-3: cf.assert
// CHECK: disc_ral.relayout %arg1 innermost 1 multiple 16
// CHECK: disc_ral.product %{{.*}} tile [6, 1, 16] :
func.func @on_cpu(%a: !m, %b: !m, %c: !m) -> !m attributes {disc_ral.device = #avx2} {
  %0 = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m
  return %0 : !m
}

// CHECK-LABEL: func.func @on_gpu(
// CHECK: disc_ral.product %{{[0-9]+}} :
func.func @on_gpu(%a: !m, %b: !m, %c: !m) -> !m attributes {disc_ral.device = #gpu} {
  %0 = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m
  return %0 : !m
}

// CHECK-LABEL: func.func @library(
// CHECK: disc_ral.product %{{.*}} library "cublas" :
func.func @library(%a: !m, %b: !m, %c: !m) -> !m attributes {disc_ral.device = #cublas} {
  %0 = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m
  return %0 : !m
}

// CHECK-LABEL: func.func @constant_first(
// CHECK: disc_ral.product %{{.*}} tile [6, 1, 16] swapped :
func.func @constant_first(%b: tensor<2x?xf32>, %c: tensor<3x?xf32>) -> tensor<3x?xf32> attributes {disc_ral.device = #avx2} {
  %a = arith.constant dense<1.0> : tensor<3x2xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<3x2xf32>, tensor<2x?xf32>) outs(%c : tensor<3x?xf32>) -> tensor<3x?xf32>
  return %0 : tensor<3x?xf32>
}

!in = tensor<1x10x10x64xf32>
!out = tensor<1x8x8x64xf32>
!filter = tensor<3x3x64x64xf32>

// CHECK-LABEL: func.func @winograd(
// CHECK: disc_ral.product %{{.*}} tile [6, 1, 16] winograd 2 :
func.func @winograd(%x: !in, %y: !out) -> !out attributes {disc_ral.device = #avx2} {
  %w = arith.constant dense<1.0> : !filter
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : !in, !filter) outs(%y : !out) -> !out
  return %0 : !out
}

// Too few pixels repay the transform of a filter that is not constant.
// CHECK-LABEL: func.func @filter_argument(
// CHECK: disc_ral.product %{{.*}} tile [6, 1, 16] :
func.func @filter_argument(%x: !in, %w: !filter, %y: !out) -> !out attributes {disc_ral.device = #avx2} {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : !in, !filter) outs(%y : !out) -> !out
  return %0 : !out
}

// The kernel copies each panel itself, so there is no relayout.
// CHECK-LABEL: func.func @weight_argument(
// CHECK: disc_ral.product %{{.*}} tile [6, 1, 16] :
func.func @weight_argument(%a: tensor<?x9xf32>, %b: tensor<9x?xf32>, %c: !m) -> !m attributes {disc_ral.device = #avx2} {
  %0 = linalg.matmul ins(%a, %b : tensor<?x9xf32>, tensor<9x?xf32>) outs(%c : !m) -> !m
  return %0 : !m
}

// cuBLAS has no convolution, and the GPU no Winograd.
// CHECK-LABEL: func.func @plain_convolution(
// CHECK: disc_ral.product %{{[0-9]+}} :
func.func @plain_convolution(%x: !in, %y: !out) -> !out attributes {disc_ral.device = #cublas} {
  %w = arith.constant dense<1.0> : !filter
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : !in, !filter) outs(%y : !out) -> !out
  return %0 : !out
}

// CHECK-LABEL: func.func @integers(
// CHECK: disc_ral.product %{{[0-9]+}} tile [4, 1, 16] :
func.func @integers(%a: tensor<4x4xi32>) -> tensor<4x4xi32> attributes {disc_ral.device = #avx2} {
  %0 = linalg.matmul ins(%a, %a : tensor<4x4xi32>, tensor<4x4xi32>) outs(%a : tensor<4x4xi32>) -> tensor<4x4xi32>
  return %0 : tensor<4x4xi32>
}

// Tensor cores take bytes only along the sum.
// CHECK-LABEL: func.func @bytes(
// CHECK: disc_ral.relayout %arg0 innermost 0 :
// CHECK: disc_ral.product %{{[0-9]+}} :
func.func @bytes(%a: tensor<32x32xi8>, %c: tensor<32x32xi32>) -> tensor<32x32xi32> attributes {disc_ral.device = #gpu} {
  %0 = linalg.matmul ins(%a, %a : tensor<32x32xi8>, tensor<32x32xi8>) outs(%c : tensor<32x32xi32>) -> tensor<32x32xi32>
  return %0 : tensor<32x32xi32>
}

// A tile would be nearly all padding.
// CHECK-LABEL: func.func @shallow(
func.func @shallow(%a: tensor<?x2xf32>, %b: tensor<2x?xf32>, %c: !m) -> !m attributes {disc_ral.device = #gpu} {
  %0 = linalg.matmul ins(%a, %b : tensor<?x2xf32>, tensor<2x?xf32>) outs(%c : !m) -> !m
  return %0 : !m
}

!square = tensor<32x32xf32>

// No library gets the products of attention, and the scores get no decision.
// CHECK-LABEL: func.func @attention(
// CHECK: arith.divf
// CHECK: disc_ral.product %{{[0-9]+}} :
func.func @attention(%x: !square) -> !square attributes {disc_ral.device = #cublas} {
  %zeros = arith.constant dense<0.0> : !square
  %0 = linalg.matmul ins(%x, %x : !square, !square) outs(%zeros : !square) -> !square
  %1 = linalg.softmax dimension(1) ins(%0 : !square) outs(%zeros : !square) -> !square
  %2 = linalg.matmul ins(%1, %x : !square, !square) outs(%zeros : !square) -> !square
  return %2 : !square
}

// CHECK-LABEL: func.func @softmax_of_columns(
// CHECK-COUNT-2: disc_ral.product %{{.*}} library "cublas" :
func.func @softmax_of_columns(%x: !square) -> !square attributes {disc_ral.device = #cublas} {
  %zeros = arith.constant dense<0.0> : !square
  %0 = linalg.matmul ins(%x, %x : !square, !square) outs(%zeros : !square) -> !square
  %1 = linalg.softmax dimension(0) ins(%0 : !square) outs(%zeros : !square) -> !square
  %2 = linalg.matmul ins(%1, %x : !square, !square) outs(%zeros : !square) -> !square
  return %2 : !square
}

// CHECK-LABEL: func.func @weights_are_returned(
// CHECK-COUNT-2: disc_ral.product %{{.*}} library "cublas" :
func.func @weights_are_returned(%x: !square) -> (!square, !square) attributes {disc_ral.device = #cublas} {
  %zeros = arith.constant dense<0.0> : !square
  %0 = linalg.matmul ins(%x, %x : !square, !square) outs(%zeros : !square) -> !square
  %1 = linalg.softmax dimension(1) ins(%0 : !square) outs(%zeros : !square) -> !square
  %2 = linalg.matmul ins(%1, %x : !square, !square) outs(%zeros : !square) -> !square
  return %2, %1 : !square, !square
}

// CHECK-LABEL: func.func @two_scores_in_a_logit(
// CHECK-COUNT-2: disc_ral.product %{{.*}} library "cublas" :
func.func @two_scores_in_a_logit(%x: !square) -> !square attributes {disc_ral.device = #cublas} {
  %zeros = arith.constant dense<0.0> : !square
  %0 = linalg.matmul ins(%x, %x : !square, !square) outs(%zeros : !square) -> !square
  %turned = linalg.transpose ins(%0 : !square) outs(%zeros : !square) permutation = [1, 0]
  %both = arith.addf %0, %turned : !square
  %1 = linalg.softmax dimension(1) ins(%both : !square) outs(%zeros : !square) -> !square
  %2 = linalg.matmul ins(%1, %x : !square, !square) outs(%zeros : !square) -> !square
  return %2 : !square
}

// CHECK-LABEL: func.func @quantized_weights(
// CHECK-COUNT-2: disc_ral.product %{{.*}} library "cublas" :
func.func @quantized_weights(%x: !square) -> !square attributes {disc_ral.device = #cublas} {
  %zeros = arith.constant dense<0.0> : !square
  %0 = linalg.matmul ins(%x, %x : !square, !square) outs(%zeros : !square) -> !square
  %1 = linalg.softmax dimension(1) ins(%0 : !square) outs(%zeros : !square) -> !square
  %coarse = arith.truncf %1 : !square to tensor<32x32xf8E4M3FN>
  %weights = arith.extf %coarse : tensor<32x32xf8E4M3FN> to !square
  %2 = linalg.matmul ins(%weights, %x : !square, !square) outs(%zeros : !square) -> !square
  return %2 : !square
}

// CHECK-LABEL: func.func @scores_are_checked(
// CHECK-COUNT-2: disc_ral.product %{{.*}} library "cublas" :
func.func @scores_are_checked(%x: !square) -> !square attributes {disc_ral.device = #cublas} {
  %zeros = arith.constant dense<0.0> : !square
  %zero = arith.constant 0.0 : f32
  %0 = linalg.matmul ins(%x, %x : !square, !square) outs(%zeros : !square) -> !square
  %checked = linalg.map ins(%0 : !square) outs(%zeros : !square) (%score: f32, %unused: f32) {
    %isPositive = arith.cmpf ogt, %score, %zero : f32
    cf.assert %isPositive, "a score is not positive"
    linalg.yield %score : f32
  }
  %1 = linalg.softmax dimension(1) ins(%checked : !square) outs(%zeros : !square) -> !square
  %2 = linalg.matmul ins(%1, %x : !square, !square) outs(%zeros : !square) -> !square
  return %2 : !square
}
