// REQUIRES: cuda
// RUN: disc-compile %s -o %t --name program --device cuda --cuda-arch sm_90a
// RUN: llvm-strings %t/program.o | FileCheck %s
// RUN: not disc-opt %s --disc-lower-to-llvm=devices=cuda 2>&1 | FileCheck %s --check-prefix=OLD
// RUN: not disc-compile %s -o %t --device cpu 2>&1 | FileCheck %s --check-prefix=CPU

// An older toolkit gets the PTX that it reads, or says that it lacks the chip.
// RUN: rm -rf %t.old && mkdir -p %t.old/bin && ln -s $CUDA_ROOT/nvvm %t.old/nvvm
// RUN: cp %S/Inputs/older-ptxas.sh %t.old/bin/ptxas
// RUN: disc-compile %s -o %t --name older --device cuda --cuda-arch sm_90a --cuda-toolkit %t.old
// RUN: llvm-strings %t/older.o | FileCheck %s --check-prefixes=OLDER,CHECK
// RUN: not disc-compile %s -o %t --device cuda --cuda-arch sm_120 --cuda-toolkit %t.old 2>&1 | FileCheck %s --check-prefix=LACKS
// OLDER: .version 8.3
// LACKS: ptxas' reads PTX up to 8.3, and does not have sm_120

// OLD: low-level.mlir:{{.*}}cannot compile 'main_kernel' for sm_80, {{.*}}elect.sync

// CHECK: .target sm_90a
// CHECK: cp.async.cg.shared.global
// CHECK: elect.sync
!shared = memref<128xf32, #gpu.address_space<workgroup>>
func.func @main(%x: memref<128xf32>) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1)
             workgroup(%tile : !shared) {
    // CPU: low-level.mlir:[[@LINE+1]]:{{.*}}cannot lower 'nvgpu.device_async_copy' for the CPU
    %copy = nvgpu.device_async_copy %x[%tx], %tile[%tx], 4 {bypassL1} : memref<128xf32> to !shared
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    %elected = nvvm.elect.sync -> i1
    scf.if %elected {
      %v = memref.load %tile[%tx] : !shared
      memref.store %v, %x[%tx] : memref<128xf32>
    }
    gpu.terminator
  }
  return
}
