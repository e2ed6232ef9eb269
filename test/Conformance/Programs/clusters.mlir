// Thread block clusters.
// NEEDS: sm_90

// Each of four blocks stores 100 * its cluster + 10 * its rank there + the size.
// CASE: --entry positions --input index=2
// OUT: 4xi32=2,12,102,112
// CASE: --entry positions --input index=4
// OUT: 4xi32=4,14,24,34
// CASE: --entry positions --input index=3
// ERROR: a cluster of 3x1x1 does not divide the grid of 4x1x1
func.func @positions(%size: index) -> memref<4xi32> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %out = memref.alloc() : memref<4xi32>
  gpu.launch clusters(%cx, %cy, %cz) in (%kx = %size, %ky = %c1, %kz = %c1)
             blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %cluster = gpu.cluster_id x
    %rank = gpu.cluster_block_id x
    %blocks = gpu.cluster_dim_blocks x
    %code = affine.apply affine_map<(c, r, n) -> (100 * c + 10 * r + n)>(%cluster, %rank, %blocks)
    %value = arith.index_cast %code : index to i32
    memref.store %value, %out[%bx] : memref<4xi32>
    gpu.terminator
  }
  return %out : memref<4xi32>
}
