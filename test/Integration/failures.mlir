// RUN: disc-compile %s -o %t --name program
// DEFINE: %{fails} = not disc-run %t/libprogram.so
// RUN: %{fails} --entry allocate --input index=100000000000000 2>&1 | FileCheck %s --check-prefix=MEMORY
// RUN: %{fails} --entry allocate --input index=4611686018427387904 2>&1 | FileCheck %s --check-prefix=MEMORY
// RUN: %{fails} --entry allocate --input index=-1 2>&1 | FileCheck %s --check-prefix=MEMORY
// RUN: %{fails} --entry launch --input index=65536 --input index=1 2>&1 | FileCheck %s --check-prefix=GRID
// RUN: %{fails} --entry launch --input index=1 --input index=1025 2>&1 | FileCheck %s --check-prefix=BLOCK
// RUN: disc-run %t/libprogram.so --entry launch --input index=0 --input index=1 | count 0
// RUN: %{fails} --entry launch --input index=1 --input index=64 2>&1 | FileCheck %s --check-prefix=ASSERT
// RUN: %{fails} --entry divide --input i32=1 --input i32=0 2>&1 | FileCheck %s --check-prefix=ZERO
// RUN: %{fails} --entry divide --input i32=-2147483648 --input i32=-1 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: %{fails} --entry divide --input i32=1 --input f32=1 2>&1 | FileCheck %s --check-prefix=ARGUMENT
// RUN: disc-run %t/libprogram.so --entry big_stack --input index=99999999 | FileCheck %s --check-prefix=STACK

// RUN: %if cuda %{ disc-compile %s -o %t --name gpu --device cuda %}
// REDEFINE: %{fails} = %standin not disc-run %t/libgpu.so --device cuda
// RUN: %if cuda %{ %{fails} --entry allocate --input index=100000000000000 2>&1 | FileCheck %s --check-prefix=MEMORY %}
// RUN: %if cuda %{ %{fails} --entry launch --input index=65536 --input index=1 2>&1 | FileCheck %s --check-prefix=GRID %}
// RUN: %if cuda %{ %{fails} --entry launch --input index=1 --input index=1025 2>&1 | FileCheck %s --check-prefix=BLOCK %}
// On CUDA, a failed assertion ends only its own thread.
// RUN: %if cuda %{ %{fails} --entry launch --input index=1 --input index=64 2> %t/errors | grep -x launched | count 63 %}
// RUN: %if cuda %{ FileCheck %s --check-prefix=ASSERT < %t/errors %}

// MEMORY-NOT: launched
func.func @allocate(%n: index) -> memref<?x4xf32> {
  %c1 = arith.constant 1 : index
  // MEMORY: failures.mlir:[[@LINE+1]]:{{.*}}alloc
  %x = memref.alloc(%n) : memref<?x4xf32>
  call @launch(%c1, %c1) : (index, index) -> ()
  return %x : memref<?x4xf32>
}
// MEMORY-NOT: launched

func.func @launch(%rows: index, %threads: index) {
  %c1 = arith.constant 1 : index
  // GRID: failures.mlir:[[@LINE+2]]:{{.*}}launch_kernel{{.*}}65535
  // BLOCK: failures.mlir:[[@LINE+1]]:{{.*}}launch_kernel{{.*}}1024
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %rows, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %c20 = arith.constant 20 : index
    %ok = arith.cmpi ne, %tx, %c20 : index
    // ASSERT-NOT: launched
    // ASSERT: failures.mlir:[[@LINE+2]]:{{.*}}thread twenty
    // ASSERT-NOT: launched
    cf.assert %ok, "thread twenty"
    gpu.printf "launched\n"
    gpu.terminator
  }
  return
}

// ARGUMENT: {{argument|input}} 1{{.*}}i32{{.*}}f32
func.func @divide(%a: i32, %b: i32) -> i32 {
  // ZERO: failures.mlir:[[@LINE+2]]:{{.*}}division by zero
  // OVERFLOW: failures.mlir:[[@LINE+1]]:{{.*}}division overflows
  %q = arith.divsi %a, %b : i32
  return %q : i32
}

// STACK: i8=7
func.func @big_stack(%i: index) -> i8 {
  %seven = arith.constant 7 : i8
  %x = memref.alloca() : memref<100000000xi8>
  memref.store %seven, %x[%i] : memref<100000000xi8>
  %v = memref.atomic_rmw addi %seven, %x[%i] : (i8, memref<100000000xi8>) -> i8
  return %v : i8
}
