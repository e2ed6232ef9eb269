// RUN: disc-opt %s --split-input-file --verify-diagnostics --disc-cuda-prepare-kernels=required

// expected-error @+1 {{a CUDA architecture or toolkit is given, but cuda is not among the devices}}
module {
  gpu.module @m attributes {disc_ral.device = #disc_ral.device<"cpu">} {}
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = #disc_ral.device<"cuda">} {
    // expected-error @+1 {{the kernel 'k' has no body, and its module has no 'gpu.binary_blob'}}
    llvm.func @k() attributes {gpu.kernel}
  }
  func.func @main(%n: index) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}
