// A breakpoint is hit in the unmasked copy of a line, and in the masked one.

// RUN: disc-compile %s -o %t -g -O0
// DEFINE: %{gdb} = env DISC_RAL_LOAD_IN_PLACE=1 gdb -nx -batch -ex 'set breakpoint pending on' \
// DEFINE:   -ex 'break breakpoints.mlir:20' -ex run --args disc-run %t/libbreakpoints.so
// RUN: %{gdb} --input index=32 | FileCheck %s
// RUN: %{gdb} --input index=5 | FileCheck %s

func.func @main(%n: index) -> memref<32xindex> {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %out = memref.alloc() : memref<32xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %inside = arith.cmpi ult, %tx, %n : index
    scf.if %inside {
      // CHECK: Breakpoint 1{{.*}}, {{.*}}_run
      // CHECK-SAME: breakpoints.mlir:[[# @LINE + 2]]

      memref.store %tx, %out[%tx] : memref<32xindex>
    }
    gpu.terminator
  }
  return %out : memref<32xindex>
}
