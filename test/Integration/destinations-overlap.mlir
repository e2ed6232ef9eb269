// A tensor keeps the value that its buffer had, although a destination overlaps that buffer.
// RUN: %everywhere %s --input 5xf32=1,2,3,4,5 --input 4xf32=1,2,3,4 | FileCheck %s

// CHECK:      5xf32=1,2,4,6,8
// CHECK-NEXT: 4xf32=1,4,9,16
// CHECK-NEXT: 4xf32=0,-2,-6,-12
func.func @main(%a: memref<5xf32>, %b: memref<4xf32>) -> (memref<5xf32>, memref<4xf32>, tensor<4xf32>) {
  // This one is read only before the write, which is shifted by an element.
  %head = memref.subview %a[0][4][1] : memref<5xf32> to memref<4xf32, strided<[1]>>
  %tail = memref.subview %a[1][4][1] : memref<5xf32> to memref<4xf32, strided<[1], offset: 1>>
  %x = bufferization.to_tensor %head restrict : memref<4xf32, strided<[1]>> to tensor<4xf32>
  %twice = arith.addf %x, %x : tensor<4xf32>
  bufferization.materialize_in_destination %twice in writable %tail
      : (tensor<4xf32>, memref<4xf32, strided<[1], offset: 1>>) -> ()

  // This one is read after it too.
  %y = bufferization.to_tensor %b restrict : memref<4xf32> to tensor<4xf32>
  %square = arith.mulf %y, %y : tensor<4xf32>
  bufferization.materialize_in_destination %square in writable %b : (tensor<4xf32>, memref<4xf32>) -> ()
  %difference = arith.subf %y, %square : tensor<4xf32>
  return %a, %b, %difference : memref<5xf32>, memref<4xf32>, tensor<4xf32>
}
