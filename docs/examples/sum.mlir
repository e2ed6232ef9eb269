// Sums an array. Each block reduces its part, and one of its threads adds that
// to the total.
func.func @main(%x: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  %blocks = arith.ceildivui %n, %c128 : index
  %total = memref.alloca() : memref<f32>
  memref.store %zero, %total[] : memref<f32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c128, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    %term = scf.if %inside -> f32 {
      %xi = memref.load %x[%i] : memref<?xf32>
      scf.yield %xi : f32
    } else {
      scf.yield %zero : f32
    }
    %part = gpu.all_reduce add %term uniform {} : (f32) -> f32
    %first = arith.cmpi eq, %tx, %c0 : index
    scf.if %first {
      memref.atomic_rmw addf %part, %total[] : (f32, memref<f32>) -> f32
    }
    gpu.terminator
  }
  %sum = memref.load %total[] : memref<f32>
  return %sum : f32
}
