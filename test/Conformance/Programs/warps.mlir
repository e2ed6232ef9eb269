// Shuffles and reductions. Thread i holds i, in a block of two warps.

// The results are those of the thread asked for: xor 1, down 2, up 2 and lane 3
// in segments of 32; then the sums over its warp and over its block.
// CASE: --entry exchange --input index=5
// OUT: 6xi32=4,7,3,3,496,2016
// CASE: --entry exchange --input index=40
// OUT: 6xi32=41,42,38,35,1520,2016
func.func @exchange(%reporter: index) -> memref<6xi32> {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %out = memref.alloc() : memref<6xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %one = arith.constant 1 : i32
    %two = arith.constant 2 : i32
    %three = arith.constant 3 : i32
    %width = arith.constant 32 : i32
    %v = arith.index_cast %tx : index to i32
    %xor, %ok0 = gpu.shuffle xor %v, %one, %width : i32
    %down, %ok1 = gpu.shuffle down %v, %two, %width : i32
    %up, %ok2 = gpu.shuffle up %v, %two, %width : i32
    %lane, %ok3 = gpu.shuffle idx %v, %three, %width : i32
    %warp = gpu.subgroup_reduce add %v uniform : (i32) -> i32
    %block = gpu.all_reduce add %v uniform {} : (i32) -> i32
    %reports = arith.cmpi eq, %tx, %reporter : index
    scf.if %reports {
      affine.store %xor, %out[0] : memref<6xi32>
      affine.store %down, %out[1] : memref<6xi32>
      affine.store %up, %out[2] : memref<6xi32>
      affine.store %lane, %out[3] : memref<6xi32>
      affine.store %warp, %out[4] : memref<6xi32>
      affine.store %block, %out[5] : memref<6xi32>
    }
    gpu.terminator
  }
  return %out : memref<6xi32>
}
