// REQUIRES: cuda
// What LLVM gives up on is an error at its op, and nothing else is printed.

// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not='Stack dump' --implicit-check-not=error:
// DEFINE: %{options} = devices=cuda cuda-arch=sm_80,sm_75
// RUN: not disc-compile %s -o %t --device cuda --cuda-arch sm_75 %{check}
// RUN: not disc-opt %s --disc-lower-to-llvm='%{options}' %{check}
// RUN: not mlir-opt --load-pass-plugin=%plugin %s \
// RUN:   --pass-pipeline='builtin.module(disc-lower-to-llvm{%{options}})' %{check}

// The IR that it gave up on can be seen.
// RUN: rm -rf %t.dumps
// RUN: not disc-compile %s -o %t --device cuda --cuda-arch sm_75 --dump-dir %t.dumps %{check}
// RUN: grep -q wmma %t.dumps/*-main_kernel_0-sm_75-optimized.ll
// RUN: grep -q .entry %t.dumps/*-main_kernel-sm_75.ptx

func.func @main(%x: memref<8x8xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %one = arith.constant 1.0 : f64
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %one, %x[%c0, %c0] : memref<8x8xf64>
    gpu.terminator
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %address = memref.extract_aligned_pointer_as_index %x : memref<8x8xf64> -> index
    %bits = arith.index_cast %address : index to i64
    %tile = llvm.inttoptr %bits : i64 to !llvm.ptr
    %pitch = arith.constant 8 : i32
    // CHECK: ptx-errors.mlir:[[@LINE+1]]:5: error: LLVM cannot compile 'main_kernel_0' for sm_75, which may lack an instruction: {{.*}}wmma
    nvvm.wmma.store %tile, %pitch, %one, %one
        {eltype = #nvvm.mma_type<f64>, layout = #nvvm.mma_layout<col>, m = 8 : i32, n = 8 : i32, k = 4 : i32}
        : !llvm.ptr, f64, f64
    gpu.terminator
  }
  return
}
