// An access just past a buffer is caught, though the runtime's block is larger. The
// message has the line of the source.
// REQUIRES: cuda
// RUN: %standin disc-run %s --device cuda --input index=2 | grep -x 3xi32=7,7,7
// RUN: %standin disc-run %s --device cuda --input index=3 2> %t || test $? = 86
// RUN: FileCheck %s < %t

func.func @main(%last: index) -> memref<3xi32> {
  %c1 = arith.constant 1 : index
  %threads = arith.addi %last, %c1 : index
  %out = memref.alloc() : memref<3xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %seven = arith.constant 7 : i32
    // CHECK: kernel 'main_kernel', block (0, 0, 0), thread (3, 0, 0): a 4-byte write is out of bounds, at offset 12 of a buffer, which has 12 bytes
    // CHECK-NEXT: at {{.*}}bounds.mlir:[[@LINE+1]]:5
    memref.store %seven, %out[%tx] : memref<3xi32>
    gpu.terminator
  }
  return %out : memref<3xi32>
}
