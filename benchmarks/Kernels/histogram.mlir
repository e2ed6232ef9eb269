// Counts bytes. Each of 256 blocks strides over the input with a histogram of
// its own in workgroup memory, and then adds that to the global one.

!shared = memref<256xi32, #gpu.address_space<workgroup>>

func.func @histogram(%in: memref<?xi8>, %bins: memref<256xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %n = memref.dim %in, %c0 : memref<?xi8>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c256, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1)
             workgroup(%own_bins: !shared) {
    memref.store %zero, %own_bins[%tx] : !shared
    gpu.barrier
    %stride = arith.muli %gx, %sx : index
    %first = arith.muli %bx, %sx : index
    %start = arith.addi %first, %tx : index
    scf.for %i = %start to %n step %stride {
      %byte = memref.load %in[%i] : memref<?xi8>
      %bin = arith.index_castui %byte : i8 to index
      %old = memref.atomic_rmw addi %one, %own_bins[%bin]
          : (i32, !shared) -> i32
    }
    gpu.barrier
    %count = memref.load %own_bins[%tx] : !shared
    %old = memref.atomic_rmw addi %count, %bins[%tx]
        : (i32, memref<256xi32>) -> i32
    gpu.terminator
  }
  return
}
