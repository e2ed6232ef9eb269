// Each run of a memref.alloca in a kernel gives memory of its own, however long
// a loop holds on to it.

// RUN: %everywhere %s --input index=5 | FileCheck %s
// CHECK: 3x2xi64=4,0,5,2,6,4

!cell = memref<index>

// Thread t's cell in turn i holds t + i. It keeps that of turn t to the end.
func.func @main(%turns: index) -> memref<3x2xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %out = memref.alloc() : memref<3x2xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %first = memref.alloca() : !cell
    memref.store %tx, %first[] : !cell
    %cells:2 = scf.for %i = %c1 to %turns step %c1
        iter_args(%previous = %first, %kept = %first) -> (!cell, !cell) {
      %cell = memref.alloca() : !cell
      memref.store %c0, %cell[] : !cell
      %before = memref.load %previous[] : !cell
      %v = arith.addi %before, %c1 : index
      memref.store %v, %cell[] : !cell
      %keeps = arith.cmpi eq, %i, %tx : index
      %next = arith.select %keeps, %cell, %kept : !cell
      scf.yield %cell, %next : !cell, !cell
    }
    %last = memref.load %cells#0[] : !cell
    %held = memref.load %cells#1[] : !cell
    memref.store %last, %out[%tx, %c0] : memref<3x2xindex>
    memref.store %held, %out[%tx, %c1] : memref<3x2xindex>
    gpu.terminator
  }
  return %out : memref<3x2xindex>
}
