!pair = memref<2xindex, strided<[3], offset: 1>>
!shared = memref<2xindex, #gpu.address_space<workgroup>>

// Each run of an alloca gives memory of its own, also after a branch. The
// loop keeps two turns alive, and so counts like Fibonacci.
// CASE: --entry carried --input index=10
// OUT: 2xi64=89,233
func.func @carried(%turns: index) -> memref<2xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %out = memref.alloc() : memref<2xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %is_second = arith.cmpi eq, %tx, %c1 : index
    scf.if %is_second {
      memref.store %c0, %out[%tx] : memref<2xindex>
    }
    %zero = memref.alloca() : !pair
    %one = memref.alloca() : !pair
    %next = arith.addi %tx, %c1 : index
    memref.store %tx, %zero[%tx] : !pair
    memref.store %next, %one[%tx] : !pair
    %last:2 = scf.for %i = %c0 to %turns step %c1 iter_args(%older = %zero, %old = %one) -> (!pair, !pair) {
      %new = memref.alloca() : !pair
      memref.store %c0, %new[%tx] : !pair
      %a = memref.load %older[%tx] : !pair
      %b = memref.load %old[%tx] : !pair
      %sum = arith.addi %a, %b : index
      memref.store %sum, %new[%tx] : !pair
      scf.yield %old, %new : !pair, !pair
    }
    %v = memref.load %last#1[%tx] : !pair
    memref.store %v, %out[%tx] : memref<2xindex>
    gpu.terminator
  }
  return %out : memref<2xindex>
}

// So does workgroup memory. In each turn, a thread adds up both old elements.
// CASE: --entry workgroup --input index=4
// OUT: 2xi64=15,16
func.func @workgroup(%turns: index) -> memref<2xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %out = memref.alloc() : memref<2xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %first = memref.alloc() : !shared
    memref.store %tx, %first[%tx] : !shared
    %last = scf.for %i = %c0 to %turns step %c1 iter_args(%old = %first) -> !shared {
      gpu.barrier
      %new = memref.alloc() : !shared
      memref.store %tx, %new[%tx] : !shared
      %a = memref.load %old[%c0] : !shared
      %b = memref.load %old[%c1] : !shared
      %both = arith.addi %a, %b : index
      %sum = arith.addi %both, %tx : index
      memref.store %sum, %new[%tx] : !shared
      scf.yield %new : !shared
    }
    %v = memref.load %last[%tx] : !shared
    memref.store %v, %out[%tx] : memref<2xindex>
    gpu.terminator
  }
  return %out : memref<2xindex>
}
