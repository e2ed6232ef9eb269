// c = a * b, one element of c per thread.

func.func @matmul_naive(%a: memref<?x?xf32>, %b: memref<?x?xf32>,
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
             threads(%tx, %ty, %tz) in (%sx = %c16, %sy = %c16, %sz = %c1) {
    %top = arith.muli %by, %sy : index
    %row = arith.addi %top, %ty : index
    %left = arith.muli %bx, %sx : index
    %col = arith.addi %left, %tx : index
    %row_inside = arith.cmpi slt, %row, %rows : index
    %col_inside = arith.cmpi slt, %col, %cols : index
    %inside = arith.andi %row_inside, %col_inside : i1
    scf.if %inside {
      %sum = scf.for %k = %c0 to %depth step %c1
          iter_args(%partial = %zero) -> f32 {
        %ak = memref.load %a[%row, %k] : memref<?x?xf32>
        %bk = memref.load %b[%k, %col] : memref<?x?xf32>
        %product = arith.mulf %ak, %bk fastmath<contract> : f32
        %next = arith.addf %partial, %product fastmath<contract> : f32
        scf.yield %next : f32
      }
      memref.store %sum, %c[%row, %col] : memref<?x?xf32>
    }
    gpu.terminator
  }
  return
}
