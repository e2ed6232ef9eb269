// One block per row. Its threads stride over the row, and combine their maxima
// and then their sums by trees in workgroup memory.

!shared = memref<256xf32, #gpu.address_space<workgroup>>

func.func @softmax(%in: memref<?x?xf32>, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %zero = arith.constant 0.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  %rows = memref.dim %in, %c0 : memref<?x?xf32>
  %cols = memref.dim %in, %c1 : memref<?x?xf32>
  gpu.launch blocks(%row, %by, %bz) in (%gx = %rows, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1)
             workgroup(%maxima: !shared, %sums: !shared) {
    %own_max = scf.for %col = %tx to %cols step %c256
        iter_args(%partial = %minus_infinity) -> f32 {
      %value = memref.load %in[%row, %col] : memref<?x?xf32>
      %next = arith.maxnumf %partial, %value : f32
      scf.yield %next : f32
    }
    memref.store %own_max, %maxima[%tx] : !shared
    gpu.barrier
    scf.while (%stride = %c128) : (index) -> index {
      %more = arith.cmpi sgt, %stride, %c0 : index
      scf.condition(%more) %stride : index
    } do {
    ^bb0(%stride: index):
      %active = arith.cmpi slt, %tx, %stride : index
      scf.if %active {
        %partner = arith.addi %tx, %stride : index
        %mine = memref.load %maxima[%tx] : !shared
        %theirs = memref.load %maxima[%partner] : !shared
        %both = arith.maxnumf %mine, %theirs : f32
        memref.store %both, %maxima[%tx] : !shared
      }
      gpu.barrier
      %half = arith.shrsi %stride, %c1 : index
      scf.yield %half : index
    }
    %row_max = memref.load %maxima[%c0] : !shared

    %own_sum = scf.for %col = %tx to %cols step %c256
        iter_args(%partial = %zero) -> f32 {
      %value = memref.load %in[%row, %col] : memref<?x?xf32>
      %shifted = arith.subf %value, %row_max : f32
      %power = math.exp %shifted : f32
      memref.store %power, %out[%row, %col] : memref<?x?xf32>
      %next = arith.addf %partial, %power : f32
      scf.yield %next : f32
    }
    memref.store %own_sum, %sums[%tx] : !shared
    gpu.barrier
    scf.while (%stride = %c128) : (index) -> index {
      %more = arith.cmpi sgt, %stride, %c0 : index
      scf.condition(%more) %stride : index
    } do {
    ^bb0(%stride: index):
      %active = arith.cmpi slt, %tx, %stride : index
      scf.if %active {
        %partner = arith.addi %tx, %stride : index
        %mine = memref.load %sums[%tx] : !shared
        %theirs = memref.load %sums[%partner] : !shared
        %both = arith.addf %mine, %theirs : f32
        memref.store %both, %sums[%tx] : !shared
      }
      gpu.barrier
      %half = arith.shrsi %stride, %c1 : index
      scf.yield %half : index
    }
    %row_sum = memref.load %sums[%c0] : !shared

    scf.for %col = %tx to %cols step %c256 {
      %power = memref.load %out[%row, %col] : memref<?x?xf32>
      %share = arith.divf %power, %row_sum : f32
      memref.store %share, %out[%row, %col] : memref<?x?xf32>
    }
    gpu.terminator
  }
  return
}
