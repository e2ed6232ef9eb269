// REQUIRES: cuda
// RUN: rm -rf %t && mkdir -p %t/bin && ln -s $CUDA_ROOT/nvvm %t/nvvm && cp %S/Inputs/older-ptxas.sh %t/bin/ptxas
// RUN: disc-opt %s --disc-cuda-make-binaries=cuda-toolkit=%t | FileCheck %s

// Only this pass needs the toolkit.
// RUN: env CUDA_ROOT=%t/absent disc-opt %s --disc-cuda-prepare-kernels --disc-cuda-select-targets -o /dev/null
// RUN: not disc-opt %s --disc-cuda-make-binaries=cuda-toolkit=%t/absent 2>&1 | grep "there is no '.*absent/bin/ptxas'"

// CHECK-LABEL: gpu.binary @two
// CHECK-SAME: <chip = "sm_80">, bin = "\7FELF
// CHECK-SAME: .version 7.0\0A.target sm_80
// CHECK-SAME: <O = 0, chip = "sm_90">, bin = "\7FELF
// CHECK-SAME: .version 7.8\0A.target sm_90
gpu.module @two [#nvvm.target<chip = "sm_80">, #nvvm.target<O = 0, chip = "sm_90", features = "+ptx60">]
    attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
  llvm.func @k() attributes {gpu.kernel, nvvm.kernel} { llvm.return }
}

// CHECK-LABEL: gpu.binary @newest
// CHECK-SAME: .version 8.3\0A.target sm_80
gpu.module @newest [#nvvm.target<chip = "sm_80">]
    attributes {disc_ral.device = #disc_ral.device<"cuda", options = {newest_ptx}>, llvm.data_layout = "e"} {
  llvm.func @k() attributes {gpu.kernel, nvvm.kernel} { llvm.return }
}

// CHECK-LABEL: gpu.module @other
gpu.module @other attributes {disc_ral.device = #disc_ral.device<"cpu">} {}
