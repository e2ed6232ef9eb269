// The value stored is a count, so that a lost launch shows.

func.func @once(%counter: memref<1xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %old = memref.load %counter[%c0] : memref<1xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %counter[%c0] : memref<1xi32>
    gpu.terminator
  }
  return
}

func.func @many(%counter: memref<1xi32>, %launches: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %launches step %c1 {
    func.call @once(%counter) : (memref<1xi32>) -> ()
  }
  return
}
