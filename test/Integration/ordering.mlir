// Scans, sorts and scatters among other ops, and in a loop.

// RUN: %everywhere %s --entry rounds --input 4xi32=3,-1,3,0 --input index=2 | FileCheck %s --check-prefix=ROUNDS
// RUN: %everywhere %s --entry tosa --input 2x3x1xi8=1,2,3,4,5,6 --input 2x2xi32=2,0,1,1 --input 2x2x1xi8=7,8,9,-10 \
// RUN:   | FileCheck %s --check-prefix=TOSA
// RUN: not %everywhere %s --entry tosa --input 2x3x1xi8=1,2,3,4,5,6 --input 2x1xi32=3,0 --input 2x1x1xi8=7,8 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BOUNDS
// RUN: not %everywhere %s --entry tosa --input 2x3x1xi8=1,2,3,4,5,6 --input 2x1xi32=0,0 --input 1x2x1xi8=7,8 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SIZES

// The first round gives 5,3,5,2.
// ROUNDS: 4xi32=13,8,15,5
func.func @rounds(%x: tensor<4xi32>, %count: index) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %count step %c1 iter_args(%old = %x) -> tensor<4xi32> {
    %order = disc_ral.argsort %old : tensor<4xi32> -> tensor<4xi64>
    %sums = disc_ral.scan add %old axis 0 : tensor<4xi32>
    %new = disc_ral.scatter %sums into %old[%order] axis 0 : tensor<4xi32> into tensor<4xi32>[tensor<4xi64>]
    scf.yield %new : tensor<4xi32>
  }
  return %last : tensor<4xi32>
}

// TOSA: 2x3x1xi8=8,2,7,4,-10,6
// TOSA-NEXT: 2x1xi32=0,2
func.func @tosa(%x: tensor<?x?x1xi8>, %at: tensor<?x?xi32>, %new: tensor<?x?x1xi8>) -> (tensor<?x?x1xi8>, tensor<?x1xi32>) {
  // BOUNDS: ordering.mlir:[[@LINE+2]]:{{.*}}an index is out of the tensor's bounds
  // SIZES: ordering.mlir:[[@LINE+1]]:{{.*}}the tensors' sizes do not match
  %0 = tosa.scatter %x, %at, %new : (tensor<?x?x1xi8>, tensor<?x?xi32>, tensor<?x?x1xi8>) -> tensor<?x?x1xi8>
  %1 = tosa.argmax %0 {axis = 1 : i32} : (tensor<?x?x1xi8>) -> tensor<?x1xi32>
  return %0, %1 : tensor<?x?x1xi8>, tensor<?x1xi32>
}
