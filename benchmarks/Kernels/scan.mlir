// Each block makes the running sums of its 256 elements, by doubling distances
// in workgroup memory.

!shared = memref<256xi32, #gpu.address_space<workgroup>>

func.func @scan(%in: memref<?xi32>, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %in, %c0 : memref<?xi32>
  %blocks = arith.ceildivui %n, %c256 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1)
             workgroup(%sums: !shared) {
    %first = arith.muli %bx, %sx : index
    %i = arith.addi %first, %tx : index
    %inside = arith.cmpi slt, %i, %n : index
    %value = scf.if %inside -> i32 {
      %loaded = memref.load %in[%i] : memref<?xi32>
      scf.yield %loaded : i32
    } else {
      scf.yield %zero : i32
    }
    memref.store %value, %sums[%tx] : !shared
    gpu.barrier
    scf.while (%distance = %c1) : (index) -> index {
      %more = arith.cmpi slt, %distance, %c256 : index
      scf.condition(%more) %distance : index
    } do {
    ^bb0(%distance: index):
      %has_earlier = arith.cmpi sge, %tx, %distance : index
      %earlier = scf.if %has_earlier -> i32 {
        %source = arith.subi %tx, %distance : index
        %loaded = memref.load %sums[%source] : !shared
        scf.yield %loaded : i32
      } else {
        scf.yield %zero : i32
      }
      gpu.barrier
      %own = memref.load %sums[%tx] : !shared
      %both = arith.addi %own, %earlier : i32
      memref.store %both, %sums[%tx] : !shared
      gpu.barrier
      %further = arith.shli %distance, %c1 : index
      scf.yield %further : index
    }
    scf.if %inside {
      %sum = memref.load %sums[%tx] : !shared
      memref.store %sum, %out[%i] : memref<?xi32>
    }
    gpu.terminator
  }
  return
}
