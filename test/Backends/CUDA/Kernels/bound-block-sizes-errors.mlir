// RUN: disc-opt %s --verify-diagnostics --disc-cuda-bound-block-sizes

// expected-error @+1 {{this 'gpu.module' needs 'disc-cuda-lower-to-nvvm' to run first}}
gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  gpu.func @k() kernel { gpu.return }
}
