// softmax(q * k' * scale) * v for heads of 32 features, one query per thread.
// Keys and values pass through workgroup memory in tiles of 32, and the softmax
// is online: a running maximum rescales what has been summed so far.

!heads = memref<?x?x32xf32>
!tile = memref<32x32xf32, #gpu.address_space<workgroup>>
!row = memref<32xf32, #gpu.address_space<private>>

func.func @attention(%q: !heads, %k: !heads, %v: !heads, %out: !heads, %scale: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %zero = arith.constant 0.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  %heads = memref.dim %q, %c0 : !heads
  %length = memref.dim %q, %c1 : !heads
  %blocks = arith.ceildivui %length, %c32 : index
  gpu.launch blocks(%bx, %head, %bz) in (%gx = %blocks, %gy = %heads, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1)
             workgroup(%keys: !tile, %values: !tile)
             private(%query: !row, %sums: !row) {
    %row = gpu.global_id x
    %last = arith.subi %length, %c1 : index
    %own = arith.minsi %row, %last : index
    scf.for %d = %c0 to %c32 step %c1 {
      %feature = memref.load %q[%head, %own, %d] : !heads
      %scaled = arith.mulf %feature, %scale : f32
      memref.store %scaled, %query[%d] : !row
      memref.store %zero, %sums[%d] : !row
    }
    %end:2 = scf.for %first = %c0 to %length step %c32
        iter_args(%old_largest = %minus_infinity, %old_total = %zero) -> (f32, f32) {
      %left = arith.subi %length, %first : index
      %count = arith.minsi %left, %c32 : index
      scf.for %j = %c0 to %count step %c1 {
        %at = arith.addi %first, %j : index
        %key = memref.load %k[%head, %at, %tx] : !heads
        memref.store %key, %keys[%j, %tx] : !tile
        %value = memref.load %v[%head, %at, %tx] : !heads
        memref.store %value, %values[%j, %tx] : !tile
      }
      gpu.barrier
      %state:2 = scf.for %j = %c0 to %count step %c1
          iter_args(%largest = %old_largest, %total = %old_total) -> (f32, f32) {
        %score = scf.for %d = %c0 to %c32 step %c1 iter_args(%dot = %zero) -> f32 {
          %feature = memref.load %query[%d] : !row
          %key = memref.load %keys[%j, %d] : !tile
          %term = arith.mulf %feature, %key fastmath<contract> : f32
          %next = arith.addf %dot, %term fastmath<contract> : f32
          scf.yield %next : f32
        }
        %raised = arith.maxnumf %largest, %score : f32
        %drop = arith.subf %largest, %raised : f32
        %fade = math.exp %drop : f32
        %below = arith.subf %score, %raised : f32
        %weight = math.exp %below : f32
        scf.for %d = %c0 to %c32 step %c1 {
          %sum = memref.load %sums[%d] : !row
          %value = memref.load %values[%j, %d] : !tile
          %term = arith.mulf %weight, %value : f32
          %faded = arith.mulf %sum, %fade fastmath<contract> : f32
          %next = arith.addf %faded, %term fastmath<contract> : f32
          memref.store %next, %sums[%d] : !row
        }
        %faded = arith.mulf %total, %fade fastmath<contract> : f32
        %next_total = arith.addf %faded, %weight fastmath<contract> : f32
        scf.yield %raised, %next_total : f32, f32
      }
      gpu.barrier
      scf.yield %state#0, %state#1 : f32, f32
    }
    %inside = arith.cmpi slt, %row, %length : index
    scf.if %inside {
      scf.for %d = %c0 to %c32 step %c1 {
        %sum = memref.load %sums[%d] : !row
        %share = arith.divf %sum, %end#1 : f32
        memref.store %share, %out[%head, %own, %d] : !heads
      }
    }
    gpu.terminator
  }
  return
}
