// Each block sums its 256 elements by a tree in workgroup memory.

!shared = memref<256xf32, #gpu.address_space<workgroup>>

func.func @reduction(%in: memref<?xf32>, %sums: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %c256 = arith.constant 256 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %in, %c0 : memref<?xf32>
  %blocks = arith.ceildivui %n, %c256 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1)
             workgroup(%partial: !shared) {
    %first = arith.muli %bx, %sx : index
    %i = arith.addi %first, %tx : index
    %inside = arith.cmpi slt, %i, %n : index
    %value = scf.if %inside -> f32 {
      %loaded = memref.load %in[%i] : memref<?xf32>
      scf.yield %loaded : f32
    } else {
      scf.yield %zero : f32
    }
    memref.store %value, %partial[%tx] : !shared
    gpu.barrier
    scf.while (%stride = %c128) : (index) -> index {
      %more = arith.cmpi sgt, %stride, %c0 : index
      scf.condition(%more) %stride : index
    } do {
    ^bb0(%stride: index):
      %active = arith.cmpi slt, %tx, %stride : index
      scf.if %active {
        %partner = arith.addi %tx, %stride : index
        %mine = memref.load %partial[%tx] : !shared
        %theirs = memref.load %partial[%partner] : !shared
        %both = arith.addf %mine, %theirs : f32
        memref.store %both, %partial[%tx] : !shared
      }
      gpu.barrier
      %half = arith.shrsi %stride, %c1 : index
      scf.yield %half : index
    }
    %leader = arith.cmpi eq, %tx, %c0 : index
    scf.if %leader {
      %sum = memref.load %partial[%c0] : !shared
      memref.store %sum, %sums[%bx] : memref<?xf32>
    }
    gpu.terminator
  }
  return
}
