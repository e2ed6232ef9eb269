// RUN: disc-opt %s --emit-bytecode | disc-opt --canonicalize --cse | FileCheck %s

// CHECK-LABEL: func.func @scan(
// CHECK-NEXT: disc_ral.scan logaddexp %arg0 axis 1 : tensor<?x4xf16>
// CHECK-NEXT: return
func.func @scan(%x: tensor<?x4xf16>) -> tensor<?x4xf16> {
  %unused = disc_ral.scan add %x axis 0 : tensor<?x4xf16>
  %0 = disc_ral.scan logaddexp %x axis 1 : tensor<?x4xf16>
  return %0 : tensor<?x4xf16>
}

// CHECK-LABEL: func.func @argsort(
// CHECK-NEXT: disc_ral.argsort %arg0 : tensor<3x?xi8> -> tensor<3x?xi64>
// CHECK-NEXT: disc_ral.argsort descending unsigned %arg0 first %arg1 : tensor<3x?xi8> -> tensor<3x5xi64>
func.func @argsort(%x: tensor<3x?xi8>, %k: index) -> (tensor<3x?xi64>, tensor<3x5xi64>) {
  %0 = disc_ral.argsort %x : tensor<3x?xi8> -> tensor<3x?xi64>
  %1 = disc_ral.argsort descending unsigned %x first %k : tensor<3x?xi8> -> tensor<3x5xi64>
  return %0, %1 : tensor<3x?xi64>, tensor<3x5xi64>
}

// CHECK-LABEL: func.func @scatter(
// CHECK-NEXT: disc_ral.scatter %arg2 into %arg0[%arg1] axis 1 : tensor<2x?xi32> into tensor<2x9xi32>[tensor<?xi64>]
// CHECK-NEXT: disc_ral.scatter umin %arg2 into %0[%arg1] axis 1
func.func @scatter(%x: tensor<2x9xi32>, %at: tensor<?xi64>, %new: tensor<2x?xi32>) -> tensor<2x9xi32> {
  %0 = disc_ral.scatter %new into %x[%at] axis 1 : tensor<2x?xi32> into tensor<2x9xi32>[tensor<?xi64>]
  %1 = disc_ral.scatter umin %new into %0[%at] axis 1 : tensor<2x?xi32> into tensor<2x9xi32>[tensor<?xi64>]
  return %1 : tensor<2x9xi32>
}

// CHECK-LABEL: func.func @expect(
// CHECK-NEXT: disc_ral.expect %arg0, "it is false" : tensor<i1>
func.func @expect(%holds: tensor<i1>) {
  disc_ral.expect %holds, "it is false" : tensor<i1>
  return
}
