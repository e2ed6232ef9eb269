// c = a * b, through 16x16 tiles in workgroup memory.

!tile = memref<16x16xf32, #gpu.address_space<workgroup>>

func.func @matmul_tiled(%a: memref<?x?xf32>, %b: memref<?x?xf32>,
                        %c: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %zero = arith.constant 0.0 : f32
  %rows = memref.dim %a, %c0 : memref<?x?xf32>
  %cols = memref.dim %b, %c1 : memref<?x?xf32>
  %depth = memref.dim %a, %c1 : memref<?x?xf32>
  %across = arith.ceildivui %cols, %c16 : index
  %down = arith.ceildivui %rows, %c16 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %across, %gy = %down, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c16, %sy = %c16, %sz = %c1)
             workgroup(%a_tile: !tile, %b_tile: !tile) {
    %top = arith.muli %by, %sy : index
    %row = arith.addi %top, %ty : index
    %left = arith.muli %bx, %sx : index
    %col = arith.addi %left, %tx : index
    %row_inside = arith.cmpi slt, %row, %rows : index
    %col_inside = arith.cmpi slt, %col, %cols : index
    %sum = scf.for %base = %c0 to %depth step %c16
        iter_args(%before = %zero) -> f32 {
      %a_col = arith.addi %base, %tx : index
      %a_col_inside = arith.cmpi slt, %a_col, %depth : index
      %a_inside = arith.andi %row_inside, %a_col_inside : i1
      %a_value = scf.if %a_inside -> f32 {
        %loaded = memref.load %a[%row, %a_col] : memref<?x?xf32>
        scf.yield %loaded : f32
      } else {
        scf.yield %zero : f32
      }
      memref.store %a_value, %a_tile[%ty, %tx] : !tile

      %b_row = arith.addi %base, %ty : index
      %b_row_inside = arith.cmpi slt, %b_row, %depth : index
      %b_inside = arith.andi %b_row_inside, %col_inside : i1
      %b_value = scf.if %b_inside -> f32 {
        %loaded = memref.load %b[%b_row, %col] : memref<?x?xf32>
        scf.yield %loaded : f32
      } else {
        scf.yield %zero : f32
      }
      memref.store %b_value, %b_tile[%ty, %tx] : !tile
      gpu.barrier

      %after = scf.for %k = %c0 to %c16 step %c1
          iter_args(%partial = %before) -> f32 {
        %ak = memref.load %a_tile[%ty, %k] : !tile
        %bk = memref.load %b_tile[%k, %tx] : !tile
        %product = arith.mulf %ak, %bk fastmath<contract> : f32
        %next = arith.addf %partial, %product fastmath<contract> : f32
        scf.yield %next : f32
      }
      gpu.barrier
      scf.yield %after : f32
    }
    %inside = arith.andi %row_inside, %col_inside : i1
    scf.if %inside {
      memref.store %sum, %c[%row, %col] : memref<?x?xf32>
    }
    gpu.terminator
  }
  return
}
