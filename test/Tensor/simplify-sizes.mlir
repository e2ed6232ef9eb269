// RUN: disc-opt %s --disc-tensor-simplify-sizes | FileCheck %s

// CHECK-LABEL: func.func @quotient(
// CHECK-NOT: arith.divsi
// CHECK: %[[ROWS:.*]] = tensor.dim
// CHECK-NOT: arith.divsi
// CHECK: return %[[ROWS]]
func.func @quotient(%x: tensor<?x64xf32>) -> index {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x64xf32> into tensor<?xf32>
  %all = tensor.dim %flat, %c0 : tensor<?xf32>
  %rows = arith.divsi %all, %c64 : index
  return %rows : index
}

// One assertion, at the start, serves both ops.
// CHECK-LABEL: func.func @agree(
// CHECK: cf.assert {{.*}} "the tensors' sizes do not match"
// CHECK-NOT: cf.assert
// CHECK: linalg.exp
// CHECK-NOT: cf.assert
// CHECK: return
func.func @agree(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = linalg.exp ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  %1 = linalg.abs ins(%0 : tensor<?xf32>) outs(%y : tensor<?xf32>) -> tensor<?xf32>
  %2 = linalg.abs ins(%y : tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// Sizes that come from the input are listed, and checked.
// CHECK-LABEL: func.func @reshape(
// CHECK: %[[LIST:.*]] = tensor.from_elements
// CHECK: "a tensor's size is negative"
// CHECK: "a tensor has too many elements"
// CHECK: "the tensors' sizes do not match"
// CHECK: tensor.reshape %arg0(%[[LIST]])
func.func @reshape(%x: tensor<?xf32>, %shape: tensor<2xindex>) -> tensor<?x?xf32> {
  %0 = tensor.reshape %x(%shape) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: func.func @first_of_each_row(
// CHECK: cf.assert %{{.*}}, "a row is too long to sort"
// CHECK: cf.assert %{{.*}}, "a tensor's size is negative"
// CHECK: cf.assert %{{.*}}, "a row has fewer elements than are asked for"
// CHECK: return %arg1
func.func @first_of_each_row(%x: tensor<?xf32>, %k: index) -> index {
  %c0 = arith.constant 0 : index
  %order = disc_ral.argsort %x first %k : tensor<?xf32> -> tensor<?xi64>
  %sums = disc_ral.scan add %order axis 0 : tensor<?xi64>
  %count = tensor.dim %sums, %c0 : tensor<?xi64>
  return %count : index
}
