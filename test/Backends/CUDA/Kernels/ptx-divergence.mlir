// REQUIRES: cuda
// RUN: disc-compile %s -o %t --name program --device cuda
// RUN: llvm-strings %t/program.o | FileCheck %s --implicit-check-not=activemask --implicit-check-not=vote.

// Whole warps in a loop that they all agree on need no vote.
// CHECK-LABEL: .entry convergent_kernel(
// CHECK-COUNT-5: shfl.sync.idx.b32 {{.*}}, 31, -1;
// CHECK: bar.sync
func.func @convergent(%data: memref<64xi32>, %first: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    scf.while (%step = %first) : (index) -> index {
      %more = arith.cmpi ne, %step, %c0 : index
      scf.condition(%more) %step : index
    } do {
    ^bb0(%step: index):
      %term = memref.load %data[%tx] : memref<64xi32>
      %sum = gpu.subgroup_reduce add %term : (i32) -> i32
      memref.store %sum, %data[%tx] : memref<64xi32>
      gpu.barrier
      %half = arith.shrui %step, %c1 : index
      scf.yield %half : index
    }
    gpu.terminator
  }
  return
}

// CHECK-LABEL: .entry divergent_kernel(
// CHECK: vote.sync.ballot.b32 [[TAKEN:%r[0-9]+]], %p{{[0-9]+}}, 255;
// CHECK: shfl.sync.idx.b32 {{.*}}, 31, [[TAKEN]];
// CHECK: barrier.sync {{.*}}0;
func.func @divergent(%data: memref<8xi32>, %count: index) {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %inside = arith.cmpi ult, %tx, %count : index
    scf.if %inside {
      %own = memref.load %data[%tx] : memref<8xi32>
      %first = gpu.subgroup_broadcast %own, first_active_lane : i32
      gpu.barrier
      memref.store %first, %data[%tx] : memref<8xi32>
    }
    gpu.terminator
  }
  return
}
