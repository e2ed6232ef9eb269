// A divergent loop: each thread counts the steps until its point escapes.
// Nothing is fused, since a last bit can change the count.

func.func @mandelbrot(%steps: memref<?x?xi32>, %left: f32, %top: f32, %pitch: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %rows = memref.dim %steps, %c0 : memref<?x?xi32>
  %cols = memref.dim %steps, %c1 : memref<?x?xi32>
  %across = arith.ceildivui %cols, %c16 : index
  %down = arith.ceildivui %rows, %c16 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %across, %gy = %down, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c16, %sy = %c16, %sz = %c1) {
    %zero = arith.constant 0.0 : f32
    %four = arith.constant 4.0 : f32
    %none = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %limit = arith.constant 256 : i32
    %row = gpu.global_id y
    %col = gpu.global_id x
    %row_inside = arith.cmpi slt, %row, %rows : index
    %col_inside = arith.cmpi slt, %col, %cols : index
    %inside = arith.andi %row_inside, %col_inside : i1
    scf.if %inside {
      %col32 = arith.index_cast %col : index to i32
      %row32 = arith.index_cast %row : index to i32
      %u = arith.sitofp %col32 : i32 to f32
      %v = arith.sitofp %row32 : i32 to f32
      %dx = arith.mulf %pitch, %u : f32
      %dy = arith.mulf %pitch, %v : f32
      %cx = arith.addf %left, %dx : f32
      %cy = arith.addf %top, %dy : f32
      %end:3 = scf.while (%x = %zero, %y = %zero, %count = %none)
          : (f32, f32, i32) -> (f32, f32, i32) {
        %xx = arith.mulf %x, %x : f32
        %yy = arith.mulf %y, %y : f32
        %size = arith.addf %xx, %yy : f32
        %near = arith.cmpf ole, %size, %four : f32
        %early = arith.cmpi slt, %count, %limit : i32
        %more = arith.andi %early, %near : i1
        scf.condition(%more) %x, %y, %count : f32, f32, i32
      } do {
      ^bb0(%x: f32, %y: f32, %count: i32):
        %xx = arith.mulf %x, %x : f32
        %yy = arith.mulf %y, %y : f32
        %real = arith.subf %xx, %yy : f32
        %next_x = arith.addf %real, %cx : f32
        %twice = arith.addf %x, %x : f32
        %imaginary = arith.mulf %twice, %y : f32
        %next_y = arith.addf %imaginary, %cy : f32
        %next_count = arith.addi %count, %one : i32
        scf.yield %next_x, %next_y, %next_count : f32, f32, i32
      }
      memref.store %end#2, %steps[%row, %col] : memref<?x?xi32>
    }
    gpu.terminator
  }
  return
}
