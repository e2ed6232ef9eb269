// A 32x8 block moves a 32x32 tile through padded workgroup memory, so that its
// reads and its writes both run along rows.

!tile = memref<32x33xf32, #gpu.address_space<workgroup>>

func.func @transpose(%in: memref<?x?xf32>, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %rows = memref.dim %in, %c0 : memref<?x?xf32>
  %cols = memref.dim %in, %c1 : memref<?x?xf32>
  %across = arith.ceildivui %cols, %c32 : index
  %down = arith.ceildivui %rows, %c32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %across, %gy = %down, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c8, %sz = %c1)
             workgroup(%tile: !tile) {
    %left = arith.muli %bx, %c32 : index
    %top = arith.muli %by, %c32 : index
    scf.for %j = %c0 to %c32 step %c8 {
      %line = arith.addi %ty, %j : index
      %row = arith.addi %top, %line : index
      %col = arith.addi %left, %tx : index
      %row_inside = arith.cmpi slt, %row, %rows : index
      %col_inside = arith.cmpi slt, %col, %cols : index
      %inside = arith.andi %row_inside, %col_inside : i1
      scf.if %inside {
        %value = memref.load %in[%row, %col] : memref<?x?xf32>
        memref.store %value, %tile[%line, %tx] : !tile
      }
    }
    gpu.barrier
    scf.for %j = %c0 to %c32 step %c8 {
      %line = arith.addi %ty, %j : index
      %row = arith.addi %left, %line : index
      %col = arith.addi %top, %tx : index
      %row_inside = arith.cmpi slt, %row, %cols : index
      %col_inside = arith.cmpi slt, %col, %rows : index
      %inside = arith.andi %row_inside, %col_inside : i1
      scf.if %inside {
        %value = memref.load %tile[%tx, %line] : !tile
        memref.store %value, %out[%row, %col] : memref<?x?xf32>
      }
    }
    gpu.terminator
  }
  return
}
