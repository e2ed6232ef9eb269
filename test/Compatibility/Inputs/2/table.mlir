memref.global "private" constant @table : memref<16384xi32> = dense<7>

func.func @main(%i: index) -> memref<i32> {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %table = memref.get_global @table : memref<16384xi32>
    %v = memref.load %table[%i] : memref<16384xi32>
    memref.store %v, %out[] : memref<i32>
    gpu.terminator
  }
  return %out : memref<i32>
}
