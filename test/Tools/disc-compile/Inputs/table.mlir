memref.global "private" constant @table : memref<4xi32> = dense<[1, 2, 3, 4]>

func.func @main(%i: index, %out: memref<i32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %table = memref.get_global @table : memref<4xi32>
    %v = memref.load %table[%i] : memref<4xi32>
    memref.store %v, %out[] : memref<i32>
    gpu.terminator
  }
  return
}
