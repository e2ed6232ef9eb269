// RUN: disc-opt %s --disc-tensor-normalize --disc-tensor-simplify-sizes -o %t
// RUN: disc-opt %t --disc-tensor-form-fusions | FileCheck %s --implicit-check-not=disc_ral.fusion
// RUN: disc-opt %t --canonicalize --cse --disc-tensor-form-fusions | FileCheck %s --implicit-check-not=disc_ral.fusion

// The sizes that are asserted to be equal are one operand.
// CHECK-LABEL: func.func @chain(
// CHECK:      %[[STORED:.*]] = disc_ral.fusion sizes(%{{[a-z_0-9]+}}) ins(%arg0, %arg1 :
// CHECK-NEXT: ^bb0(%[[N:.*]]: index, %[[X:.*]]: tensor<?xf32>, %[[Y:.*]]: tensor<?xf32>):
// CHECK:        disc_ral.view %[[X]][%[[N]]]
// CHECK:        math.exp
// CHECK:        disc_ral.view %[[Y]][%[[N]]]
// CHECK:        arith.addf
// CHECK:      %[[RESULT:.*]] = disc_ral.view %[[STORED]]
// CHECK-NEXT: return %[[RESULT]]
func.func @chain(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = math.exp %x : tensor<?xf32>
  %1 = arith.addf %0, %y : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: func.func @softmax(
// CHECK: disc_ral.fusion whole_rows
func.func @softmax(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// A product stores its operand, and takes in its weights and the op after it. The result
// leaves through a row-major copy.
// CHECK-LABEL: func.func @product(
// CHECK: %[[LEFT:.*]] = disc_ral.fusion
// CHECK:   arith.negf
// CHECK: %[[SUMS:.*]] = disc_ral.fusion ins(%[[LEFT]], %arg0 :
// CHECK:   arith.constant dense<2.0
// CHECK:   disc_ral.layout %[[OWN:.*]] innermost 0
// CHECK:   disc_ral.product %[[OWN]] tile [4, 1, 32]
// CHECK:   math.absf
// CHECK:   disc_ral.yield %{{.*}} innermost 0
// CHECK: disc_ral.fusion ins(%[[SUMS]] :
// CHECK:   disc_ral.view %{{.*}}[] innermost 0
// CHECK:   disc_ral.relayout
!m = tensor<4x4xf32>
func.func @product(%x: !m) -> !m attributes {disc_ral.device = #disc_ral.device<"cpu">} {
  %w = arith.constant dense<2.0> : !m
  %0 = arith.negf %x : !m
  %1 = linalg.matmul ins(%0, %w : !m, !m) outs(%x : !m) -> !m
  disc_ral.layout %1 innermost 0 : !m
  disc_ral.product %1 tile [4, 1, 32] : !m
  %2 = math.absf %1 : !m
  disc_ral.layout %2 innermost 0 : !m
  return %2 : !m
}

// CHECK-LABEL: func.func @only_a_view(
// CHECK-NEXT: disc_ral.view %arg0[] : tensor<4x4xf32> to tensor<16xf32>
func.func @only_a_view(%x: !m) -> tensor<16xf32> {
  %0 = tensor.collapse_shape %x [[0, 1]] : !m into tensor<16xf32>
  return %0 : tensor<16xf32>
}

// A size that comes from the input is still known to be that of the padded tensor.
// CHECK-LABEL: func.func @given_size(
// CHECK: disc_ral.fusion sizes(%{{[a-z_0-9]+}}, %arg1) ins
func.func @given_size(%x: tensor<?xf32>, %more: index, %value: f32) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %0 = tensor.pad %x low[1] high[%more] {
  ^bb0(%i: index):
    tensor.yield %value : f32
  } : tensor<?xf32> to tensor<?xf32>
  %n = tensor.dim %0, %c0 : tensor<?xf32>
  %empty = tensor.empty(%n) : tensor<?xf32>
  %1 = linalg.exp ins(%0 : tensor<?xf32>) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// Canonicalization leaves such a cast between a copy and its product.
// CHECK-LABEL: func.func @cast_copy(
// CHECK: disc_ral.fusion
// CHECK: disc_ral.fusion
// CHECK: disc_ral.product
func.func @cast_copy(%x: !m, %y: memref<?x?xf32>) -> !m attributes {disc_ral.device = #disc_ral.device<"cpu">} {
  %other = bufferization.to_tensor %y : memref<?x?xf32> to tensor<?x?xf32>
  %0 = disc_ral.relayout %other innermost 1 multiple 32 : tensor<?x?xf32>
  %1 = tensor.cast %0 : tensor<?x?xf32> to !m
  %2 = linalg.matmul ins(%x, %1 : !m, !m) outs(%x : !m) -> !m
  disc_ral.product %2 tile [4, 1, 32] : !m
  return %2 : !m
}
