// What `materialize_in_destination` leaves in its destination, where the computation reads that too.
// RUN: %everywhere %s --input 4xf32=1,2,3,4 --input 4xf32=0,0,0,0 --input 4xf32=5,6,7,8 | FileCheck %s

// CHECK:      4xf32=5,5,5,5
// CHECK-NEXT: 4xf32=25,25,25,25
// CHECK-NEXT: 4xf32=25,10,10,25
// CHECK-NEXT: 4xf32=5,6,7,8
// CHECK-NEXT: 4xf32=10,10,10,10
func.func @main(%a: memref<4xf32>, %b: memref<4xf32>, %t: tensor<4xf32>)
    -> (memref<4xf32>, memref<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %x = bufferization.to_tensor %a restrict : memref<4xf32> to tensor<4xf32>
  %reversed = tosa.reverse %x {axis = 0 : i32} : (tensor<4xf32>) -> tensor<4xf32>
  %sum = arith.addf %x, %reversed : tensor<4xf32>
  bufferization.materialize_in_destination %sum in writable %a : (tensor<4xf32>, memref<4xf32>) -> ()
  %square = arith.mulf %sum, %sum : tensor<4xf32>
  bufferization.materialize_in_destination %square in restrict writable %b : (tensor<4xf32>, memref<4xf32>) -> ()

  %twice = arith.addf %sum, %sum : tensor<4xf32>
  %placed = bufferization.materialize_in_destination %twice in %t : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %middle = tensor.extract_slice %placed[1][2][1] : tensor<4xf32> to tensor<2xf32>
  %patched = tensor.insert_slice %middle into %square[1][2][1] : tensor<2xf32> into tensor<4xf32>
  return %a, %b, %patched, %t, %placed : memref<4xf32>, memref<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}
