// RUN: disc-opt %s --disc-cpu-configure='triple=x86_64-linux-gnu cpu=haswel checked' \
// RUN:   --split-input-file --verify-diagnostics
// RUN: not disc-opt %s --disc-gpu-to-cpu=levels=x86-64-v3 --split-input-file 2>&1 | FileCheck %s

// expected-error @below {{unknown CPU 'haswel' for x86_64-unknown-linux-gnu; did you mean 'haswell'?}}
module {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
  }
}

// -----

// CHECK: error: target levels are for CPU kernels, but cpu is not among the devices
// expected-error @below {{checked mode is for CPU kernels, but cpu is not among the devices}}
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cuda"} {
    gpu.func @k() kernel {
      gpu.return
    }
  }
  func.func @host() {
    %c1 = arith.constant 1 : index
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }
}
