// A launch is held to the registers that ptxas gives its kernel, whether the image
// has a cubin or only PTX. A cubin alone cannot run.
// REQUIRES: cuda
// RUN: rm -rf %t && mkdir %t
// RUN: for form in cubin fatbin ptx; do \
// RUN:   nvcc -$form -arch=sm_80 --no-compress %S/Inputs/hungry.cu -o %t/image && \
// RUN:   od -An -v -tx1 %t/image | tr -d '\n' | sed 's/ /\\\\/g; s/^/s|<image>|/; s/$/|\n/' > %t/embed.sed && \
// RUN:   sed -f %t/embed.sed %s > %t/$form.mlir && \
// RUN:   disc-compile %t/$form.mlir -o %t --device cuda --kernel-bare-ptr-calling-convention || exit 1; \
// RUN: done
// DEFINE: %{run} = disc-run --device cuda --input 1xf32=5
// RUN: %standin %{run} %t/libfatbin.so --input index=512 | grep -x 1xf32=5
// RUN: %standin %{run} %t/libptx.so --input index=512 | grep -x 1xf32=5
// RUN: %standin not %{run} %t/libfatbin.so --input index=513 2>&1 | FileCheck %s
// RUN: %standin not %{run} %t/libptx.so --input index=513 2>&1 | FileCheck %s
// CHECK: 'hungry' takes 1{{[0-2][0-9]}} registers, which leaves room for 512 threads, not 513
// CHECK: CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
// RUN: %standin not %{run} %t/libcubin.so --input index=1 2>&1 | grep 'cubin with no PTX beside it'

module attributes {gpu.container_module} {
  gpu.module @blob attributes {gpu.binary_blob = "<image>"} {
    llvm.func @hungry() attributes {gpu.kernel}
  }
  func.func @main(%x: memref<1xf32>, %threads: index) -> memref<1xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    gpu.launch_func @blob::@hungry blocks in (%c1, %c1, %c1) threads in (%threads, %c1, %c1)
        args(%x : memref<1xf32>, %c0 : index)
    return %x : memref<1xf32>
  }
}
