// Each block sorts its 256 keys by a bitonic network in workgroup memory.

!shared = memref<256xi32, #gpu.address_space<workgroup>>

func.func @bitonic(%in: memref<?xi32>, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c256 = arith.constant 256 : index
  %largest = arith.constant 0x7FFFFFFF : i32
  %n = memref.dim %in, %c0 : memref<?xi32>
  %blocks = arith.ceildivui %n, %c256 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c256, %sy = %c1, %sz = %c1)
             workgroup(%keys: !shared) {
    %first = arith.muli %bx, %sx : index
    %i = arith.addi %first, %tx : index
    %inside = arith.cmpi slt, %i, %n : index
    %key = scf.if %inside -> i32 {
      %loaded = memref.load %in[%i] : memref<?xi32>
      scf.yield %loaded : i32
    } else {
      scf.yield %largest : i32
    }
    memref.store %key, %keys[%tx] : !shared
    gpu.barrier
    scf.while (%run = %c2) : (index) -> index {
      %more = arith.cmpi sle, %run, %c256 : index
      scf.condition(%more) %run : index
    } do {
    ^bb0(%run: index):
      %widest = arith.shrsi %run, %c1 : index
      scf.while (%distance = %widest) : (index) -> index {
        %more = arith.cmpi sgt, %distance, %c0 : index
        scf.condition(%more) %distance : index
      } do {
      ^bb0(%distance: index):
        %partner = arith.xori %tx, %distance : index
        %leads = arith.cmpi sgt, %partner, %tx : index
        scf.if %leads {
          %mine = memref.load %keys[%tx] : !shared
          %theirs = memref.load %keys[%partner] : !shared
          %falls = arith.cmpi sgt, %mine, %theirs : i32
          %half = arith.andi %tx, %run : index
          %ascends = arith.cmpi eq, %half, %c0 : index
          %swaps = arith.cmpi eq, %falls, %ascends : i1
          scf.if %swaps {
            memref.store %theirs, %keys[%tx] : !shared
            memref.store %mine, %keys[%partner] : !shared
          }
        }
        gpu.barrier
        %nearer = arith.shrsi %distance, %c1 : index
        scf.yield %nearer : index
      }
      %longer = arith.shli %run, %c1 : index
      scf.yield %longer : index
    }
    scf.if %inside {
      %sorted = memref.load %keys[%tx] : !shared
      memref.store %sorted, %out[%i] : memref<?xi32>
    }
    gpu.terminator
  }
  return
}
