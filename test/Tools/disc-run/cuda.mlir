// REQUIRES: cuda

// RUN: disc-compile %s -o %t --name program --device cpu,cuda
// RUN: disc-run %t/libprogram.so --device cpu --input 3xf32=1,2,3 | FileCheck %s

// With a GPU present, `auto` compiles for it.
// RUN: %standin DISC_RAL_STANDIN_POSE=1 DISC_RAL_STANDIN_LOG=%t/log \
// RUN:   disc-run %s --input 3xf32=1,2,3 | FileCheck %s
// RUN: grep cuLaunchKernel %t/log | count 1
// CHECK: 3xf32=2,4,6

// Without one, `--device cuda` fails before the source is read.
// RUN: %standin DISC_RAL_STANDIN_DEVICES=0 not disc-run absent.mlir --device cuda 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ABSENT
// ABSENT: CUDA is not available

func.func @main(%data: memref<3xf32>) -> memref<3xf32> {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %element = memref.load %data[%tx] : memref<3xf32>
    %twice = arith.addf %element, %element : f32
    memref.store %twice, %data[%tx] : memref<3xf32>
    gpu.terminator
  }
  return %data : memref<3xf32>
}
