// RUN: rm -rf %t
// RUN: not disc-run %s --input 4xf32=1,2,3,4 -O2 --compare O0 --capture %t 2>&1 | FileCheck %s
// RUN: not disc-run %t -O2
// RUN: disc-run %t -O0
// RUN: disc-run %s --input 4xf32=0,0,0,0 -O2 --compare O0

// The second kernel lets the optimiser cancel a sum that loses its input. The
// first writes half of its buffer, and the other half is nobody's result.
func.func @main(%x: memref<4xf32>) -> memref<4xf32> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %half = memref.alloc() : memref<8xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %v = memref.load %x[%tx] : memref<4xf32>
    memref.store %v, %half[%tx] : memref<8xf32>
    gpu.terminator
  }
  // CHECK: compare-levels.mlir:[[@LINE+4]]:3: call 1 (kernel '{{.*}}') differs from the reference
  // CHECK: first: [0] is 1 instead of 0
  // CHECK: this run: {{.*}} --device cpu -O2
  // CHECK: reference: {{.*}} --device cpu -O0
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %v = memref.load %half[%tx] : memref<8xf32>
    %large = arith.constant 1.0e10 : f32
    %up = arith.addf %v, %large fastmath<fast> : f32
    %down = arith.subf %up, %large fastmath<fast> : f32
    memref.store %down, %x[%tx] : memref<4xf32>
    gpu.terminator
  }
  return %x : memref<4xf32>
}
