// Copies and fills that no one call of the CUDA driver can make.

!view = memref<2x3xi16, strided<[?, ?], offset: ?>>

// Copies a view of the input to the host from the device, within the device, and to the device.
// CASE: --entry gather --input 8xi16=1,2,3,4,5,6,7,8 --input index=7 --input index=-3 --input index=-1
// OUT: 2x3xi16=8,7,6,5,4,3
// OUT: 2x3xi16=8,7,6,5,4,3
// OUT: 2x3xi16=8,7,6,5,4,3
// CASE: --entry gather --input 8xi16=1,2,3,4,5,6,7,8 --input index=2 --input index=5 --input index=0
// OUT: 2x3xi16=3,3,3,8,8,8
// OUT: 2x3xi16=3,3,3,8,8,8
// OUT: 2x3xi16=3,3,3,8,8,8
// CASE: --entry gather --input 8xi16=1,2,3,4,5,6,7,8 --input index=1 --input index=1 --input index=2
// OUT: 2x3xi16=2,4,6,3,5,7
// OUT: 2x3xi16=2,4,6,3,5,7
// OUT: 2x3xi16=2,4,6,3,5,7
func.func @gather(%in: memref<8xi16>, %offset: index, %down: index, %across: index)
    -> (memref<2x3xi16>, memref<2x3xi16>, memref<2x3xi16>) {
  %there = gpu.alloc () : memref<8xi16>
  %dense = gpu.alloc () : memref<2x3xi16>
  %0 = memref.alloc() : memref<2x3xi16>
  %1 = memref.alloc() : memref<2x3xi16>
  %2 = memref.alloc() : memref<2x3xi16>
  %near = memref.reinterpret_cast %in to offset: [%offset], sizes: [2, 3], strides: [%down, %across] : memref<8xi16> to !view
  %far = memref.reinterpret_cast %there to offset: [%offset], sizes: [2, 3], strides: [%down, %across] : memref<8xi16> to !view
  %zero = arith.constant 0 : i16
  gpu.memcpy %there, %in : memref<8xi16>, memref<8xi16>
  gpu.memcpy %0, %far : memref<2x3xi16>, !view
  gpu.memcpy %dense, %far : memref<2x3xi16>, !view
  gpu.memcpy %1, %dense : memref<2x3xi16>, memref<2x3xi16>
  gpu.memset %dense, %zero : memref<2x3xi16>, i16
  gpu.memcpy %dense, %near : memref<2x3xi16>, !view
  gpu.memcpy %2, %dense : memref<2x3xi16>, memref<2x3xi16>
  return %0, %1, %2 : memref<2x3xi16>, memref<2x3xi16>, memref<2x3xi16>
}

// CASE: --entry scatter --input 2x3xi16=1,2,3,4,5,6 --input index=7 --input index=-1 --input index=-3
// OUT: 8xi16=6,3,9,5,2,9,4,1
// Of the writes to one place, the last wins.
// CASE: --entry scatter --input 2x3xi16=1,2,3,4,5,6 --input index=1 --input index=4 --input index=0
// OUT: 8xi16=9,3,9,9,9,6,9,9
func.func @scatter(%in: memref<2x3xi16>, %offset: index, %down: index, %across: index) -> memref<8xi16> {
  %nine = arith.constant 9 : i16
  %there = gpu.alloc () : memref<8xi16>
  %out = memref.alloc() : memref<8xi16>
  %far = memref.reinterpret_cast %there to offset: [%offset], sizes: [2, 3], strides: [%down, %across] : memref<8xi16> to !view
  gpu.memset %there, %nine : memref<8xi16>, i16
  gpu.memcpy %far, %in : !view, memref<2x3xi16>
  gpu.memcpy %out, %there : memref<8xi16>, memref<8xi16>
  return %out : memref<8xi16>
}

// The two halves of each element differ.
// CASE: --entry fill
// OUT: 8xf64=0.1,1.5,0.1,1.5,1.5,0.1,1.5,0.1
func.func @fill() -> memref<8xf64> {
  %ground = arith.constant 1.5 : f64
  %mark = arith.constant 0.1 : f64
  %there = gpu.alloc () : memref<8xf64>
  %out = memref.alloc() : memref<8xf64>
  %some = memref.reinterpret_cast %there to offset: [0], sizes: [2, 2], strides: [5, 2]
      : memref<8xf64> to memref<2x2xf64, strided<[5, 2]>>
  gpu.memset %there, %ground : memref<8xf64>, f64
  gpu.memset %some, %mark : memref<2x2xf64, strided<[5, 2]>>, f64
  gpu.memcpy %out, %there : memref<8xf64>, memref<8xf64>
  return %out : memref<8xf64>
}
