// RUN: disc-opt %s --disc-tensor-normalize -o %t
// RUN: disc-opt %t --disc-tensor-fold-constants | FileCheck %s

// CHECK-LABEL: func.func @through_transpose(
// CHECK-NEXT: %[[FOLDED:.*]] = arith.constant dense<{{\[\[}}-1, -3], [-2, -4]]>
// CHECK-NEXT: return %[[FOLDED]]
func.func @through_transpose() -> tensor<2x2xi32> {
  %a = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %zeros = arith.constant dense<0> : tensor<2x2xi32>
  %0 = linalg.transpose ins(%a : tensor<2x2xi32>) outs(%a : tensor<2x2xi32>) permutation = [1, 0]
  %1 = arith.subi %zeros, %0 : tensor<2x2xi32>
  return %1 : tensor<2x2xi32>
}

// CHECK-LABEL: func.func @in_a_branch(
// CHECK-NOT: linalg.generic
// CHECK: arith.constant dense<[2.000000e+00, 3.000000e+00]>
// CHECK-NOT: linalg.generic
// CHECK: return
func.func @in_a_branch(%flag: i1, %x: tensor<2xf32>) -> tensor<2xf32> {
  %a = arith.constant dense<[16.0, 81.0]> : tensor<2xf32>
  %0 = linalg.sqrt ins(%a : tensor<2xf32>) outs(%a : tensor<2xf32>) -> tensor<2xf32>
  %1 = scf.if %flag -> tensor<2xf32> {
    %2 = linalg.sqrt ins(%0 : tensor<2xf32>) outs(%a : tensor<2xf32>) -> tensor<2xf32>
    scf.yield %2 : tensor<2xf32>
  } else {
    scf.yield %x : tensor<2xf32>
  }
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func.func @too_large(
// CHECK: linalg.generic
func.func @too_large() -> tensor<16385xindex> {
  %empty = tensor.empty() : tensor<16385xindex>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%empty : tensor<16385xindex>) {
  ^bb0(%unused: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  } -> tensor<16385xindex>
  return %0 : tensor<16385xindex>
}

// CHECK-LABEL: func.func @rounded(
// CHECK-NEXT: arith.constant dense<[1.000000e-01, 0x7F800000]> : tensor<2xf32>
// CHECK-NEXT: return
func.func @rounded() -> tensor<2xf32> {
  %wide = arith.constant dense<[0.1, 1.0e100]> : tensor<2xf64>
  %empty = tensor.empty() : tensor<2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%wide : tensor<2xf64>) outs(%empty : tensor<2xf32>) {
  ^bb0(%x: f64, %unused: f32):
    %y = arith.truncf %x : f64 to f32
    linalg.yield %y : f32
  } -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
