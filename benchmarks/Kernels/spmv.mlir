// y = A * x for a matrix in compressed sparse rows, one row per thread.

func.func @spmv(%starts: memref<?xi32>, %columns: memref<?xi32>,
                %values: memref<?xf32>, %x: memref<?xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %zero = arith.constant 0.0 : f32
  %rows = memref.dim %y, %c0 : memref<?xf32>
  %blocks = arith.ceildivui %rows, %c256 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1) {
    %first = arith.muli %bx, %sx : index
    %row = arith.addi %first, %tx : index
    %inside = arith.cmpi slt, %row, %rows : index
    scf.if %inside {
      %next_row = arith.addi %row, %c1 : index
      %start32 = memref.load %starts[%row] : memref<?xi32>
      %end32 = memref.load %starts[%next_row] : memref<?xi32>
      %start = arith.index_cast %start32 : i32 to index
      %end = arith.index_cast %end32 : i32 to index
      %total = scf.for %i = %start to %end step %c1 iter_args(%sum = %zero) -> f32 {
        %column32 = memref.load %columns[%i] : memref<?xi32>
        %column = arith.index_cast %column32 : i32 to index
        %value = memref.load %values[%i] : memref<?xf32>
        %factor = memref.load %x[%column] : memref<?xf32>
        %term = arith.mulf %value, %factor fastmath<contract> : f32
        %next = arith.addf %sum, %term fastmath<contract> : f32
        scf.yield %next : f32
      }
      memref.store %total, %y[%row] : memref<?xf32>
    }
    gpu.terminator
  }
  return
}
