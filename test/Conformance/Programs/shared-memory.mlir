// Static and dynamic shared memory, across barriers.

!bytes = memref<?xi8, #gpu.address_space<workgroup>>
!words = memref<?xi32, #gpu.address_space<workgroup>>
!flag = memref<1xi8, #gpu.address_space<workgroup>>

// Reverses the input in the last words of the dynamic memory, and adds a static
// byte. The second size is over what a kernel gets without opting in.
// CASE: --entry reverse --input 4xi32=10,20,30,40 --input index=16
// OUT: 4xi32=41,31,21,11
// CASE: --entry reverse --input 4xi32=10,20,30,40 --input index=49152
// OUT: 4xi32=41,31,21,11
func.func @reverse(%data: memref<?xi32>, %size: index) -> memref<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %data, %c0 : memref<?xi32>
  %used = arith.muli %n, %c4 : index
  %start = arith.subi %size, %used : index
  %dynamic = arith.index_cast %size : index to i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1)
             dynamic_shared_memory_size %dynamic workgroup(%flag : !flag) {
    %bytes = gpu.dynamic_shared_memory : !bytes
    %words = memref.view %bytes[%start][%sx] : !bytes to !words
    %mine = memref.load %data[%tx] : memref<?xi32>
    memref.store %mine, %words[%tx] : !words
    %first = arith.cmpi eq, %tx, %c0 : index
    scf.if %first {
      %one = arith.constant 1 : i8
      memref.store %one, %flag[%c0] : !flag
    }
    gpu.barrier
    %last = arith.subi %sx, %c1 : index
    %mirror = arith.subi %last, %tx : index
    %theirs = memref.load %words[%mirror] : !words
    %byte = memref.load %flag[%c0] : !flag
    %extra = arith.extui %byte : i8 to i32
    %sum = arith.addi %theirs, %extra : i32
    memref.store %sum, %data[%tx] : memref<?xi32>
    gpu.terminator
  }
  return %data : memref<?xi32>
}

!ring = memref<96xi32, #gpu.address_space<workgroup>>

// Passes each thread's number round a ring of three warps, with barriers in a
// loop, and returns what thread 0 ends with.
// CASE: --entry rotate --input index=70
// OUT: 1xi32=70
// CASE: --entry rotate --input index=100
// OUT: 1xi32=4
func.func @rotate(%steps: index) -> memref<1xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c96 = arith.constant 96 : index
  %out = memref.alloc() : memref<1xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c96, %sy = %c1, %sz = %c1)
             workgroup(%ring : !ring) {
    %own = arith.index_cast %tx : index to i32
    %after = arith.addi %tx, %c1 : index
    %next = arith.remui %after, %c96 : index
    %end = scf.for %step = %c0 to %steps step %c1 iter_args(%held = %own) -> i32 {
      memref.store %held, %ring[%tx] : !ring
      gpu.barrier
      %taken = memref.load %ring[%next] : !ring
      gpu.barrier
      scf.yield %taken : i32
    }
    %first = arith.cmpi eq, %tx, %c0 : index
    scf.if %first {
      memref.store %end, %out[%c0] : memref<1xi32>
    }
    gpu.terminator
  }
  return %out : memref<1xi32>
}

// A conditional store over what was just loaded runs even with no lane on. The
// first two warps have no key to change, and the third has some.
// CASE: --entry update_in_place --input i32=70
// OUT: i32=4235
func.func @update_in_place(%limit: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %c96 = arith.constant 96 : index
  %zero = arith.constant 0 : i32
  %sum = memref.alloc() : memref<i32>
  memref.store %zero, %sum[] : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c96, %sy = %c1, %sz = %c1)
             workgroup(%keys: memref<96xi32, #gpu.address_space<workgroup>>) {
    %own = arith.index_cast %tx : index to i32
    memref.store %own, %keys[%tx] : memref<96xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %other = arith.xori %tx, %c1 : index
    %key = memref.load %keys[%other] : memref<96xi32, #gpu.address_space<workgroup>>
    %above = arith.cmpi sgt, %key, %limit : i32
    scf.if %above {
      memref.store %limit, %keys[%other] : memref<96xi32, #gpu.address_space<workgroup>>
    }
    gpu.barrier
    %kept = memref.load %keys[%tx] : memref<96xi32, #gpu.address_space<workgroup>>
    %old = memref.atomic_rmw addi %kept, %sum[] : (i32, memref<i32>) -> i32
    gpu.terminator
  }
  %result = memref.load %sum[] : memref<i32>
  return %result : i32
}
