// A kernel with many accesses that are not one vector is compiled for size.

// RUN: disc-opt %s --disc-lower-to-llvm | FileCheck %s --check-prefix=IR
// RUN: %everywhere %s --input index=3 | FileCheck %s
// RUN: sed 's/gpu.thread_id x/gpu.lane_id/' %s > %t.mlir
// RUN: disc-opt %t.mlir --disc-lower-to-llvm | FileCheck %s --check-prefix=IR
// RUN: disc-run %t.mlir --input index=3 | FileCheck %s

// IR-NOT: llvm.intr.masked.{{gather|scatter}}
// IR: loop_annotation
// IR-NOT: llvm.intr.masked.{{gather|scatter}}

// Thread 3 writes 3 * (column + 1) to each row of its tile, and transposes it.
// CHECK: ( 48, 48, 48 )
!tiles = memref<32x16x16xi32>
func.func @main(%shown: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c15 = arith.constant 15 : index
  %c32 = arith.constant 32 : index
  %tiles = memref.alloc() : !tiles
  %counts = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]> : vector<16xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %t = gpu.thread_id x
    %n = arith.index_cast %t : index to i32
    %ns = vector.broadcast %n : i32 to vector<16xi32>
    %row = arith.muli %ns, %counts : vector<16xi32>
    %tile = vector.broadcast %row : vector<16xi32> to vector<16x16xi32>
    vector.store %tile, %tiles[%t, %c0, %c0] : !tiles, vector<16x16xi32>
    %back = vector.load %tiles[%t, %c0, %c0] : !tiles, vector<16x16xi32>
    %turned = vector.transpose %back, [1, 0] : vector<16x16xi32> to vector<16x16xi32>
    vector.store %turned, %tiles[%t, %c0, %c0] : !tiles, vector<16x16xi32>
    gpu.terminator
  }
  %part = vector.load %tiles[%shown, %c15, %c0] : !tiles, vector<3xi32>
  vector.print %part : vector<3xi32>
  return
}
