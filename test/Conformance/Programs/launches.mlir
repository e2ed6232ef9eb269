// Launch geometry, and its limits.

// Counts the threads that run.
// CASE: --entry count --input index=3 --input index=5 --input index=33
// OUT: i32=495
// CASE: --entry count --input index=1 --input index=2 --input index=1024
// OUT: i32=2048
// CASE: --entry count --input index=0 --input index=1 --input index=1
// OUT: i32=0
// CASE: --entry count --input index=1 --input index=65536 --input index=1
// ERROR: grid size y is 65536, over the limit of 65535
// CASE: --entry count --input index=1 --input index=1 --input index=1025
// ERROR: block size x is 1025, over the limit of 1024
func.func @count(%x: index, %y: index, %threads: index) -> i32 {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %total = memref.alloc() : memref<i32>
  memref.store %zero, %total[] : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %x, %gy = %y, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    %old = memref.atomic_rmw addi %one, %total[] : (i32, memref<i32>) -> i32
    gpu.terminator
  }
  %result = memref.load %total[] : memref<i32>
  memref.dealloc %total : memref<i32>
  return %result : i32
}

// CASE: --entry allocate --input index=1000000000000000
// ERROR: cannot allocate
func.func @allocate(%n: index) {
  %c1 = arith.constant 1 : index
  %data = gpu.alloc (%n) : memref<?xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    memref.store %one, %data[%tx] : memref<?xi32>
    gpu.printf "launched\n"
    gpu.terminator
  }
  gpu.dealloc %data : memref<?xi32>
  return
}

// CASE: --entry print --input i32=-12
// OUT: host
// OUT: kernel -12 2.50
func.func @print(%value: i32) {
  %c1 = arith.constant 1 : index
  gpu.printf "host\n"
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %half = arith.constant 2.5 : f32
    gpu.printf "kernel %d %.2f\n", %value, %half : i32, f32
    gpu.terminator
  }
  return
}

// CASE: --entry select --input i32=0
// OUT: i32=6
// CASE: --entry select --input i32=-1
// ERROR: the device ordinal is negative: -1
func.func @select(%ordinal: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  gpu.set_default_device %ordinal
  %threads = call @count(%c1, %c1, %c6) : (index, index, index) -> i32
  return %threads : i32
}
