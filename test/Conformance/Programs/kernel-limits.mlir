// What a kernel asks of its heap, its stack and the word for its assertions.

// CASE: --entry heap --input index=3 --input index=5
// OUT: i64=0
// CASE: --entry heap --input index=0 --input index=4611686018427387904
// OUT: i64=0
// CASE: --entry heap --input index=-1 --input index=-1
// ERROR: kernel-limits.mlir:18:15: kernel 'heap_kernel::heap_kernel' failed: cannot allocate a buffer whose size is negative or too large
// CASE: --entry heap --input index=4294967296 --input index=4294967296
// ERROR: cannot allocate a buffer whose size is negative or too large
// CASE: --entry heap --input index=1 --input index=2305843009213693951
// ERROR: cannot allocate a buffer whose size is negative or too large
func.func @heap(%rows: index, %columns: index) -> memref<index> {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<index>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %buffer = memref.alloc(%rows, %columns) {alignment = 256} : memref<?x?xi64>
    %address = memref.extract_aligned_pointer_as_index %buffer : memref<?x?xi64> -> index
    %c256 = arith.constant 256 : index
    %excess = arith.remui %address, %c256 : index
    memref.store %excess, %out[] : memref<index>
    memref.dealloc %buffer : memref<?x?xi64>
    gpu.terminator
  }
  return %out : memref<index>
}

// These are 2^48 bytes, which no machine has.
// CASE: --entry full_heap --input index=274877906944
// ERROR: failed: cannot allocate a buffer: the device's heap is full
func.func @full_heap(%count: index) -> memref<index> {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<index>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %buffer = memref.alloc(%count) {alignment = 64} : memref<?xvector<128xi64>>
    %address = memref.extract_aligned_pointer_as_index %buffer : memref<?xvector<128xi64>> -> index
    memref.store %address, %out[] : memref<index>
    gpu.terminator
  }
  return %out : memref<index>
}

// Each level keeps a value across its call, so this is not a loop in disguise.
// It is f(0) = 1 and f(n) = f(n - 1) * 3 xor n, in 32 bits.
func.func private @descend(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %done = arith.cmpi eq, %n, %zero : i32
  %result = scf.if %done -> i32 {
    scf.yield %one : i32
  } else {
    %less = arith.subi %n, %one : i32
    %inner = func.call @descend(%less) : (i32) -> i32
    %triple = arith.muli %inner, %three : i32
    %mixed = arith.xori %triple, %n : i32
    scf.yield %mixed : i32
  }
  return %result : i32
}

// Deeper than CUDA's default stack of 1 KiB allows.
// CASE: --entry deep --input i32=100
// OUT: i32=-573781207
func.func @deep(%depth: i32) -> memref<i32> {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %out = memref.alloc() : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %result = func.call @descend(%depth) : (i32) -> i32
    memref.store %result, %out[] : memref<i32>
    gpu.terminator
  }
  return %out : memref<i32>
}

// Every thread fails at once, and so does a later kernel. The first is reported.
// CASE: --entry crowd --input i1=false
// ERROR: failed: the first kernel
func.func @crowd(%fine: i1) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c64, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    cf.assert %fine, "the first kernel"
    gpu.terminator
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    cf.assert %fine, "the second kernel"
    gpu.terminator
  }
  return
}
