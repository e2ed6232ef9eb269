// Copies and fills of buffers that are not dense.

!matrix = memref<?x?xi32>
!part = memref<?x?xi32, strided<[?, 1], offset: ?>>

// CASE: --entry rows
// OUT: 3x2xi32=7,7,9,9,7,7
func.func @rows() -> memref<3x2xi32> {
  %seven = arith.constant 7 : i32
  %nine = arith.constant 9 : i32
  %out = memref.alloc() : memref<3x2xi32>
  %device = gpu.alloc () : memref<3x2xi32>
  %row = memref.subview %device[1, 0] [1, 2] [1, 1]
      : memref<3x2xi32> to memref<2xi32, strided<[1], offset: 2>>
  gpu.memset %device, %seven : memref<3x2xi32>, i32
  gpu.memset %row, %nine : memref<2xi32, strided<[1], offset: 2>>, i32
  gpu.memcpy %out, %device : memref<3x2xi32>, memref<3x2xi32>
  gpu.dealloc %device : memref<3x2xi32>
  return %out : memref<3x2xi32>
}

// The whole, one row and one column, each by way of two device buffers.
// CASE: --entry window --input 2x3xi32=1,2,3,4,5,6 --input index=0 --input index=0 --input index=2 --input index=3
// OUT: 2x3xi32=1,2,3,4,5,6
// CASE: --entry window --input 2x3xi32=1,2,3,4,5,6 --input index=1 --input index=0 --input index=1 --input index=3
// OUT: 1x3xi32=4,5,6
// CASE: --entry window --input 2x3xi32=1,2,3,4,5,6 --input index=0 --input index=1 --input index=2 --input index=1
// OUT: 2x1xi32=2,5
func.func @window(%in: !matrix, %top: index, %left: index, %rows: index, %columns: index) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %in, %c0 : !matrix
  %n = memref.dim %in, %c1 : !matrix
  %whole = gpu.alloc (%m, %n) : !matrix
  %small = gpu.alloc (%rows, %columns) : !matrix
  %out = memref.alloc(%rows, %columns) : !matrix
  %part = memref.subview %whole[%top, %left] [%rows, %columns] [1, 1] : !matrix to !part
  gpu.memcpy %whole, %in : !matrix, !matrix
  gpu.memcpy %small, %part : !matrix, !part
  gpu.memcpy %out, %small : !matrix, !matrix
  gpu.dealloc %whole : !matrix
  gpu.dealloc %small : !matrix
  return %out : !matrix
}
