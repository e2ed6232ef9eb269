// DISC_RAL_STANDIN_ORDER decides who comes last: which block, and which warp of it.
// REQUIRES: cuda
// RUN: %standin disc-run %s --device cuda --input 1xi64=0 | grep -x 1xi64=264
// RUN: %standin DISC_RAL_STANDIN_ORDER=reverse disc-run %s --device cuda --input 1xi64=9 | grep -x 1xi64=0
// RUN: %standin DISC_RAL_STANDIN_ORDER=random not disc-run %s --device cuda --input 1xi64=0 2>&1 \
// RUN:   | grep "DISC_RAL_STANDIN_ORDER is 'random', but must be forward or reverse"
// RUN: %standin DISC_RAL_STANDIN_ARCH=sm_90 not disc-run %s --device cuda --input 1xi64=0 2>&1 \
// RUN:   | grep "DISC_RAL_STANDIN_ARCH is 'sm_90', but must be a number"

func.func @main(%last: memref<1xindex>) -> memref<1xindex> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c65 = arith.constant 65 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c3, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c65, %sy = %c1, %sz = %c1) {
    %lane = gpu.lane_id
    %first = arith.cmpi eq, %lane, %c0 : index
    scf.if %first {
      %name = affine.apply affine_map<(b, t) -> (100 * b + t)>(%bx, %tx)
      memref.store %name, %last[%c0] : memref<1xindex>
    }
    gpu.terminator
  }
  return %last : memref<1xindex>
}
