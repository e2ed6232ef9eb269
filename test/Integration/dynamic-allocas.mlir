// REQUIRES: cuda
// DEVICE: cuda
// On CUDA, a memref.alloca of dynamic size is on the stack while it is small,
// and else on the heap, where what each turn of a loop takes is given back.

// RUN: disc-compile %s -o %t --name program --device cuda
// DEFINE: %{run} = %standin disc-run %t/libprogram.so --device cuda
// RUN: %{run} --input index=64 --input index=10 | FileCheck %s
// RUN: %{run} --input index=65 --input index=10 | FileCheck %s
// RUN: %{run} --input index=50000 --input index=30 | FileCheck %s --check-prefix=LONG
// CHECK: 2xi64=89,233
// LONG: 2xi64=1346269,3524578

// RUN: not %{run} --input index=1000000000000 --input index=10 2>&1 | FileCheck %s --check-prefix=FULL

!row = memref<?xindex>

// The loop keeps two turns alive, and so counts like Fibonacci.
func.func @main(%size: index, %turns: index) -> memref<2xindex> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %out = memref.alloc() : memref<2xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c2, %sy = %c1, %sz = %c1) {
    %c0 = arith.constant 0 : index
    %end = arith.subi %size, %c1 : index
    %next = arith.addi %tx, %c1 : index
    // FULL: dynamic-allocas.mlir:[[@LINE+1]]:{{.*}}kernel 'main_kernel::main_kernel' failed
    %zero = memref.alloca(%size) : !row
    %one = memref.alloca(%size) : !row
    memref.store %tx, %zero[%end] : !row
    memref.store %next, %one[%end] : !row
    cf.br ^turn(%c0, %zero, %one : index, !row, !row)
  ^turn(%i: index, %older: !row, %old: !row):
    %new = memref.alloca(%size) : !row
    memref.store %c0, %new[%end] : !row
    %a = memref.load %older[%end] : !row
    %b = memref.load %old[%end] : !row
    %sum = arith.addi %a, %b : index
    memref.store %sum, %new[%end] : !row
    %done = arith.addi %i, %c1 : index
    %more = arith.cmpi ult, %done, %turns : index
    cf.cond_br %more, ^turn(%done, %old, %new : index, !row, !row), ^finish
  ^finish:
    %v = memref.alloca_scope -> index {
      %copy = memref.alloca(%next) : !row
      %found = memref.load %new[%end] : !row
      memref.store %found, %copy[%tx] : !row
      %kept = memref.load %copy[%tx] : !row
      memref.alloca_scope.return %kept : index
    }
    memref.store %v, %out[%tx] : memref<2xindex>
    gpu.terminator
  }
  return %out : memref<2xindex>
}
