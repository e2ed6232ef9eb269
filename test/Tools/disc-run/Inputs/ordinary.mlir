// Doubles each element, and says so: à la «carte».

func.func @main(%in: memref<2x3xf32>) -> memref<2x3xf32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %out = memref.alloc() : memref<2x3xf32>
  gpu.printf "doublé: \"(<[{\"\n"
  gpu.launch blocks(%i, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
             threads(%j, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %x = memref.load %in[%i, %j] : memref<2x3xf32>
    %y = arith.addf %x, %x : f32 // A comment after code.
    memref.store %y, %out[%i, %j] : memref<2x3xf32>
    gpu.terminator
  }
  return %out : memref<2x3xf32>
}
