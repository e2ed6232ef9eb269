// One step of five-point diffusion. The border is left as it is.

func.func @stencil(%in: memref<?x?xf32>, %out: memref<?x?xf32>, %keep: f32,
                   %spread: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %rows = memref.dim %in, %c0 : memref<?x?xf32>
  %cols = memref.dim %in, %c1 : memref<?x?xf32>
  %across = arith.ceildivui %cols, %c16 : index
  %down = arith.ceildivui %rows, %c16 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %across, %gy = %down, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c16, %sy = %c16, %sz = %c1) {
    %top = arith.muli %by, %sy : index
    %row = arith.addi %top, %ty : index
    %left = arith.muli %bx, %sx : index
    %col = arith.addi %left, %tx : index
    %last_row = arith.subi %rows, %c1 : index
    %last_col = arith.subi %cols, %c1 : index
    %has_north = arith.cmpi sgt, %row, %c0 : index
    %has_south = arith.cmpi slt, %row, %last_row : index
    %has_west = arith.cmpi sgt, %col, %c0 : index
    %has_east = arith.cmpi slt, %col, %last_col : index
    %has_two = arith.andi %has_north, %has_south : i1
    %has_three = arith.andi %has_two, %has_west : i1
    %inside = arith.andi %has_three, %has_east : i1
    scf.if %inside {
      %row_before = arith.subi %row, %c1 : index
      %row_after = arith.addi %row, %c1 : index
      %col_before = arith.subi %col, %c1 : index
      %col_after = arith.addi %col, %c1 : index
      %north = memref.load %in[%row_before, %col] : memref<?x?xf32>
      %south = memref.load %in[%row_after, %col] : memref<?x?xf32>
      %west = memref.load %in[%row, %col_before] : memref<?x?xf32>
      %east = memref.load %in[%row, %col_after] : memref<?x?xf32>
      %two = arith.addf %north, %south : f32
      %three = arith.addf %two, %west : f32
      %around = arith.addf %three, %east : f32
      %centre = memref.load %in[%row, %col] : memref<?x?xf32>
      %kept = arith.mulf %keep, %centre fastmath<contract> : f32
      %gained = arith.mulf %spread, %around : f32
      %next = arith.addf %kept, %gained fastmath<contract> : f32
      memref.store %next, %out[%row, %col] : memref<?x?xf32>
    }
    gpu.terminator
  }
  return
}
