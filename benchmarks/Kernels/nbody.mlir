// All-pairs gravity, one body per thread. A body is x, y, z and its mass.

func.func @nbody(%bodies: memref<?x4xf32>, %accelerations: memref<?x3xf32>,
                 %softening: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c256 = arith.constant 256 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %bodies, %c0 : memref<?x4xf32>
  %blocks = arith.ceildivui %n, %c256 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1) {
    %first = arith.muli %bx, %sx : index
    %i = arith.addi %first, %tx : index
    %inside = arith.cmpi slt, %i, %n : index
    scf.if %inside {
      %x = memref.load %bodies[%i, %c0] : memref<?x4xf32>
      %y = memref.load %bodies[%i, %c1] : memref<?x4xf32>
      %z = memref.load %bodies[%i, %c2] : memref<?x4xf32>
      %total:3 = scf.for %j = %c0 to %n step %c1
          iter_args(%ax = %zero, %ay = %zero, %az = %zero) -> (f32, f32, f32) {
        %xj = memref.load %bodies[%j, %c0] : memref<?x4xf32>
        %dx = arith.subf %xj, %x : f32
        %yj = memref.load %bodies[%j, %c1] : memref<?x4xf32>
        %dy = arith.subf %yj, %y : f32
        %zj = memref.load %bodies[%j, %c2] : memref<?x4xf32>
        %dz = arith.subf %zj, %z : f32

        %dx2 = arith.mulf %dx, %dx fastmath<contract> : f32
        %with_x = arith.addf %softening, %dx2 fastmath<contract> : f32
        %dy2 = arith.mulf %dy, %dy fastmath<contract> : f32
        %with_y = arith.addf %with_x, %dy2 fastmath<contract> : f32
        %dz2 = arith.mulf %dz, %dz fastmath<contract> : f32
        %squared = arith.addf %with_y, %dz2 fastmath<contract> : f32
        %inverse = math.rsqrt %squared : f32

        %mass = memref.load %bodies[%j, %c3] : memref<?x4xf32>
        %over_r = arith.mulf %mass, %inverse : f32
        %over_r2 = arith.mulf %over_r, %inverse : f32
        %pull = arith.mulf %over_r2, %inverse : f32

        %pull_x = arith.mulf %dx, %pull fastmath<contract> : f32
        %next_x = arith.addf %ax, %pull_x fastmath<contract> : f32
        %pull_y = arith.mulf %dy, %pull fastmath<contract> : f32
        %next_y = arith.addf %ay, %pull_y fastmath<contract> : f32
        %pull_z = arith.mulf %dz, %pull fastmath<contract> : f32
        %next_z = arith.addf %az, %pull_z fastmath<contract> : f32
        scf.yield %next_x, %next_y, %next_z : f32, f32, f32
      }
      memref.store %total#0, %accelerations[%i, %c0] : memref<?x3xf32>
      memref.store %total#1, %accelerations[%i, %c1] : memref<?x3xf32>
      memref.store %total#2, %accelerations[%i, %c2] : memref<?x3xf32>
    }
    gpu.terminator
  }
  return
}
