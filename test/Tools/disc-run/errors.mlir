// `not` fails unless the status is non-zero and no signal ended the process.

// RUN: not disc-run %s 2>&1 | FileCheck %s --check-prefix=ENTRY
// ENTRY: no entry 'main'; choose among {{.*}}'release'

// RUN: echo 'func.func @main( {' | not disc-run - 2>&1 | FileCheck %s --check-prefix=SYNTAX
// SYNTAX: :1:{{[0-9]+}}: error:

// RUN: not disc-run %s --entry release --input 3xf32=1,2,3 2>&1 | FileCheck %s --check-prefix=TYPE
// RUN: not disc-run %s --entry release 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: not disc-run %s --entry release --input 2xf32=1,2 2>&1 | FileCheck %s --check-prefix=RELEASE
// TYPE: errors.mlir:[[#@LINE+2]]:1: argument 0 of 'release': expected memref<2xf32>, got memref<3xf32>
// NONE: 'release' takes 1 argument (in: memref<2xf32>), but got 0
func.func @release(%in: memref<2xf32>) {
  // RELEASE: errors.mlir:[[#@LINE+1]]:3: cannot deallocate argument 0
  memref.dealloc %in : memref<2xf32>
  return
}

// RUN: not disc-run %s --entry allocate --input index=1152921504606846976 2>&1 | FileCheck %s --check-prefix=HUGE
// RUN: not disc-run %s --entry allocate --input index=-1 2>&1 | FileCheck %s --check-prefix=NEGATIVE
func.func @allocate(%size: index) -> memref<?xi8> {
  // HUGE: errors.mlir:[[#@LINE+2]]:{{[0-9]+}}: cannot allocate 1152921504606846976 bytes
  // NEGATIVE: cannot allocate a buffer whose shape is negative
  %buffer = memref.alloc(%size) : memref<?xi8>
  return %buffer : memref<?xi8>
}

// RUN: not disc-run %s --entry check --input i1=0 2>&1 | FileCheck %s --check-prefix=ASSERT
func.func @check(%condition: i1) {
  // ASSERT: errors.mlir:[[#@LINE+1]]:3: assertion failed: not so
  cf.assert %condition, "not so"
  return
}

// RUN: not disc-run %s --output %t.npy --output %t.npy 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: --output '{{.*}}.npy' is the same file as --output
