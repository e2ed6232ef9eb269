// Stock passes build the kernel, and the canonicalizer erases the wait, since upstream's launch blocks.
// REQUIRES: cuda
// DEFINE: %{stock} = mlir-opt --load-dialect-plugin=%plugin --load-pass-plugin=%plugin
// DEFINE: %{link} = mlir-translate --mlir-to-llvmir | clang -x ir - -shared -fPIC -Wno-override-module -lm -o %t.so
// RUN: mlir-opt %s --gpu-kernel-outlining --nvvm-attach-target=chip=sm_80 --convert-gpu-to-nvvm \
// RUN:   --reconcile-unrealized-casts --gpu-module-to-binary=format=isa --canonicalize -o %t.mlir
// RUN: not grep gpu.wait %t.mlir
// RUN: %{stock} %t.mlir --pass-pipeline='builtin.module(disc-ral-inject-execution-context,disc-ral-to-llvm)' | %{link}
// RUN: %standin disc-run %t.so --device cuda --input f32=3 | grep -x f32=9

func.func @main(%x: f32) -> f32 {
  %c1 = arith.constant 1 : index
  %shared = gpu.alloc host_shared () : memref<f32>
  memref.store %x, %shared[] : memref<f32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %old = memref.load %shared[] : memref<f32>
    %new = arith.mulf %old, %old : f32
    memref.store %new, %shared[] : memref<f32>
    gpu.terminator
  }
  gpu.wait
  %y = memref.load %shared[] : memref<f32>
  return %y : f32
}
