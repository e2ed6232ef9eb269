// Each row is one mode, with -1 where the source is out of range.
// CASE: --entry shuffles
// OUT: 5x6xi32=2,3,0,1,-1,-1,-1,-1,0,1,2,3,2,3,4,5,-1,-1,2,2,2,2,2,2,1,2,3,0,-1,-1
func.func @shuffles() -> memref<5x6xi32> {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %out = memref.alloc() : memref<5x6xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c6, %sy = %c1, %sz = %c1) {
    %v = arith.index_cast %tx : index to i32
    %two = arith.constant 2 : i32
    %width = arith.constant 6 : i32
    %none = arith.constant -1 : i32
    %a, %aok = gpu.shuffle xor %v, %two, %width : i32
    %b, %bok = gpu.shuffle up %v, %two, %width : i32
    %c, %cok = gpu.shuffle down %v, %two, %width : i32
    %d, %dok = gpu.shuffle idx %v, %two, %width : i32
    %e, %eok = gpu.rotate %v, 1, 4 : i32
    %values = vector.from_elements %a, %b, %c, %d, %e : vector<5xi32>
    %valid = vector.from_elements %aok, %bok, %cok, %dok, %eok : vector<5xi1>
    %nones = vector.broadcast %none : i32 to vector<5xi32>
    %column = arith.select %valid, %values, %nones : vector<5xi1>, vector<5xi32>
    %c0 = arith.constant 0 : index
    vector.transfer_write %column, %out[%c0, %tx] {permutation_map = affine_map<(i, j) -> (i)>}
        : vector<5xi32>, memref<5x6xi32>
    gpu.terminator
  }
  return %out : memref<5x6xi32>
}

// CASE: --entry types
// OUT: 4xf64=1,0,3,2
// OUT: 4x2xf16=6,4,6,4,6,4,6,4
// OUT: 4xi8=3,3,3,3
func.func @types() -> (memref<4xf64>, memref<4x2xf16>, memref<4xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %doubles = memref.alloc() : memref<4xf64>
  %halves = memref.alloc() : memref<4x2xf16>
  %bytes = memref.alloc() : memref<4xi8>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %byte = arith.index_cast %tx : index to i8
    %one = arith.constant 1 : i32
    %three = arith.constant 3 : i32
    %width = arith.constant 4 : i32
    %double = arith.sitofp %byte : i8 to f64
    %swapped, %valid = gpu.shuffle xor %double, %one, %width : f64
    memref.store %swapped, %doubles[%tx] : memref<4xf64>
    %half = arith.sitofp %byte : i8 to f16
    %unit = arith.constant 1.0 : f16
    %pair = vector.from_elements %half, %unit : vector<2xf16>
    %sums = gpu.subgroup_reduce add %pair : (vector<2xf16>) -> vector<2xf16>
    vector.store %sums, %halves[%tx, %c0] : memref<4x2xf16>, vector<2xf16>
    %last = gpu.subgroup_broadcast %byte, specific_lane %three : i8
    memref.store %last, %bytes[%tx] : memref<4xi8>
    gpu.terminator
  }
  return %doubles, %halves, %bytes : memref<4xf64>, memref<4x2xf16>, memref<4xi8>
}

// Only the lanes that take a branch are part of what is in it.
// CASE: --entry divergent
// OUT: 6xi32=0,9,0,9,0,9
func.func @divergent() -> memref<6xi32> {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %out = memref.alloc() : memref<6xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c6, %sy = %c1, %sz = %c1) {
    %v = arith.index_cast %tx : index to i32
    %odd = arith.trunci %v : i32 to i1
    %r = scf.if %odd -> i32 {
      %sum = gpu.subgroup_reduce add %v : (i32) -> i32
      scf.yield %sum : i32
    } else {
      %first = gpu.subgroup_broadcast %v, first_active_lane : i32
      scf.yield %first : i32
    }
    memref.store %r, %out[%tx] : memref<6xi32>
    gpu.terminator
  }
  return %out : memref<6xi32>
}

// A reduction's region, with branches, over 3 warps of which one is partial.
// CASE: --entry ordered
// OUT: i32=69
func.func @ordered() -> memref<i32> {
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c10 = arith.constant 10 : index
  %out = memref.alloc() : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c10, %sy = %c7, %sz = %c1) {
    %i = affine.apply affine_map<(x, y) -> (y * 10 + x)>(%tx, %ty)
    %v = arith.index_cast %i : index to i32
    %max = gpu.all_reduce %v uniform {
    ^bb0(%a: i32, %b: i32):
      %less = arith.cmpi slt, %a, %b : i32
      cf.cond_br %less, ^second, ^first
    ^first:
      gpu.yield %a : i32
    ^second:
      gpu.yield %b : i32
    } : (i32) -> i32
    memref.store %max, %out[] : memref<i32>
    gpu.terminator
  }
  return %out : memref<i32>
}

// The first warp and part of the second have exited: 40 + ... + 95.
// CASE: --entry exited
// OUT: i32=3780
func.func @exited() -> memref<i32> {
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  %c96 = arith.constant 96 : index
  %out = memref.alloc() : memref<i32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c96, %sy = %c1, %sz = %c1) {
    %leaves = arith.cmpi ult, %tx, %c40 : index
    cf.cond_br %leaves, ^exit, ^stay
  ^exit:
    gpu.terminator
  ^stay:
    %v = arith.index_cast %tx : index to i32
    %sum = gpu.all_reduce add %v {} : (i32) -> i32
    memref.store %sum, %out[] : memref<i32>
    gpu.terminator
  }
  return %out : memref<i32>
}

// Thread (4, 2, 3) of a 5x3x4 block is number 59.
// CASE: --entry ids
// OUT: lane 27 of 32, warp 1 of 2, global z 7
// OUT: block 1 of 2, 4 deep
func.func @ids() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c2)
             threads(%tx, %ty, %tz) in (%sx = %c5, %sy = %c3, %sz = %c4) {
    %z = gpu.global_id z
    affine.if affine_set<(x, y, z) : (x == 4, y == 2, z == 7)>(%tx, %ty, %z) {
      %lane = gpu.lane_id
      %size = gpu.subgroup_size : index
      %warp = gpu.subgroup_id : index
      %warps = gpu.num_subgroups : index
      %block = gpu.block_id z
      %blocks = gpu.grid_dim z
      %depth = gpu.block_dim z
      gpu.printf "lane %lld of %lld, warp %lld of %lld, global z %lld\n",
          %lane, %size, %warp, %warps, %z : index, index, index, index, index
      gpu.printf "block %lld of %lld, %lld deep\n", %block, %blocks, %depth : index, index, index
    }
    gpu.terminator
  }
  return
}
