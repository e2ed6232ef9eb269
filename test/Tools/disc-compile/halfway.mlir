// A module from the middle of the pipeline has a device, and a target.
// REQUIRES: x86_64

// RUN: rm -rf %t && mkdir %t
// RUN: disc-opt %s --disc-linalg-to-ral=cpu=x86-64-v2 -o %t/v2.mlir
// RUN: disc-compile %t/v2.mlir -o %t --dump-dir %t/dumps --dump mlir,isa
// RUN: disc-run --describe %t/libv2.so | grep x86-64-v2
// RUN: grep -q xmm %t/dumps/*-host.s && not grep -E '[yz]mm' %t/dumps/*-host.s
// RUN: disc-run %t/libv2.so --input 4xf32=1,2,3,4 | grep -x 4xf32=2,4,6,8

// RUN: disc-opt %s --disc-linalg-to-ral=triple=aarch64-linux-gnu -o %t/arm.mlir
// RUN: disc-compile %t/arm.mlir -o %t && llvm-readelf -h %t/arm.o | grep AArch64

// A device that is named takes the place of the module's one device.
// RUN: disc-opt %s --disc-linalg-to-ral=devices=cuda -o %t/cuda.mlir
// RUN: disc-compile %t/cuda.mlir -o %t --device cpu
// RUN: disc-run --describe %t/libcuda.so | not grep 'device cuda'
// RUN: disc-run %t/libcuda.so --input 4xf32=1,2,3,4 | grep -x 4xf32=2,4,6,8
// RUN: disc-opt %s --disc-linalg-to-ral=devices=cpu,cuda | not disc-compile - -o %t --device cpu 2>&1 \
// RUN:   | grep 'the module has code for the device cuda, which is not among those named'

// RUN: not disc-compile %t/dumps/*-cpu-kernels.mlir -o %t --name late 2>&1 | grep "kernels are compiled already"

module attributes {gpu.container_module} {
  gpu.module @kernels attributes {gpu.binary_blob = "code"} {
    llvm.func @k() attributes {gpu.kernel}
  }

  // Nothing reaches this launch, so it has no say in the device.
  func.func private @unused(%n: index) {
    gpu.launch_func @kernels::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }

  func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
    %y = arith.addf %x, %x : tensor<4xf32>
    return %y : tensor<4xf32>
  }
}
