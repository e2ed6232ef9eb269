// RUN: export DISC_RAL_STANDIN_ARCH=90
// RUN: %everywhere %s | FileCheck %s
// RUN: %if cuda %{ disc-compile %s -o %t --device cuda -O0 %}
// RUN: %if cuda %{ not disc-compile %s -o %t --device cuda --cuda-arch sm_80 2>&1 | FileCheck %s --check-prefix=OLD %}

// Each block writes its cluster, its place in it, and the two sizes.
// CHECK: 6xi64=23,123,1023,1123,2023,2123
func.func @main() -> memref<6xindex> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c6 = arith.constant 6 : index
  %out = memref.alloc() : memref<6xindex>
  // OLD: clusters.mlir:[[@LINE+1]]:{{.*}}clusters need sm_90 or later, but the kernel is compiled for sm_80
  gpu.launch clusters(%cx, %cy, %cz) in (%nx = %c2, %ny = %c1, %nz = %c1)
             blocks(%bx, %by, %bz) in (%gx = %c6, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %cluster = gpu.cluster_id x
    %place = gpu.cluster_block_id x
    %blocks = gpu.cluster_dim_blocks x
    %clusters = gpu.cluster_dim x
    %digits = affine.apply affine_map<(a, b, c, d) -> (a * 1000 + b * 100 + c * 10 + d)>(%cluster, %place, %blocks, %clusters)
    memref.store %digits, %out[%bx] : memref<6xindex>
    gpu.terminator
  }
  return %out : memref<6xindex>
}
