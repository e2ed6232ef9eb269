// REQUIRES: cuda
// RUN: disc-compile %s -o %t --name program --device cuda
// DEFINE: %{run} = disc-run %t/libprogram.so --device cuda

// The driver refuses a stack for four more frames, but there is room for two.
// RUN: %standin %{run} --entry recurse --input index=2 | grep -x i64=3
// RUN: %standin not %{run} --entry recurse --input index=3 2>&1 | FileCheck %s --check-prefix=DEEP
// The frames of a kernel that the driver compiles are not known, and count twice.
// RUN: %standin DISC_RAL_STANDIN_ARCH=90 not %{run} --entry recurse --input index=2 2>&1 | FileCheck %s --check-prefix=DEEP
// RUN: %standin DISC_RAL_STANDIN_FAIL=cuCtxSetLimit not %{run} --entry recurse --input index=0 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REFUSED
// REFUSED: kernel 'recurse_kernel::recurse_kernel': cannot give each thread a stack of {{[0-9]+}} bytes

// RUN: %standin DISC_RAL_STANDIN_FAIL=cuMemAlloc not %{run} --entry recurse --input index=0 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BUFFER
// BUFFER: cannot allocate the kernels' print buffer

// RUN: %standin not %{run} --entry fault --input 1xi64=0 --input index=1099511627776 2>%t.errors | grep -x 'before the fault'
// RUN: grep 'work on the GPU failed' %t.errors

func.func private @sum(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %table = memref.alloca() : memref<14000xindex>
  memref.store %n, %table[%c0] : memref<14000xindex>
  memref.store %n, %table[%n] : memref<14000xindex>
  %done = arith.cmpi eq, %n, %c0 : index
  %result = scf.if %done -> index {
    scf.yield %c0 : index
  } else {
    %less = arith.subi %n, %c1 : index
    // DEEP: kernel-reports.mlir:[[@LINE+1]]:14: {{.*}}recursion is too deep
    %inner = func.call @sum(%less) : (index) -> index
    %zero = arith.shrui %inner, %n : index
    %own = memref.load %table[%zero] : memref<14000xindex>
    %sum = arith.addi %inner, %own : index
    scf.yield %sum : index
  }
  return %result : index
}

func.func @recurse(%n: index) -> memref<index> {
  %c1 = arith.constant 1 : index
  %out = memref.alloc() : memref<index>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %sum = func.call @sum(%n) : (index) -> index
    memref.store %sum, %out[] : memref<index>
    gpu.terminator
  }
  return %out : memref<index>
}

func.func @fault(%data: memref<1xindex>, %at: index) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    gpu.printf "before the fault\n"
    memref.store %at, %data[%at] : memref<1xindex>
    gpu.terminator
  }
  return
}
