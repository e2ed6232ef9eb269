// Every thread of the block writes the word that `%step` times its number names.
func.func @main(%step: index) -> memref<4xi32> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %out = memref.alloc() : memref<4xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1)
             workgroup(%shared : memref<4xi32, #gpu.address_space<workgroup>>) {
    %at = arith.muli %tx, %step : index
    %own = arith.index_cast %tx : index to i32
    memref.store %own, %shared[%at] : memref<4xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %seen = memref.load %shared[%at] : memref<4xi32, #gpu.address_space<workgroup>>
    memref.store %seen, %out[%tx] : memref<4xi32>
    gpu.terminator
  }
  return %out : memref<4xi32>
}
