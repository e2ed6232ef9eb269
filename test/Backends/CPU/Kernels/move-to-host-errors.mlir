// RUN: disc-opt %s --disc-cpu-move-to-host --split-input-file --verify-diagnostics

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  // expected-error @below {{the kernel 'k' is in the form 'specialized', but this pass needs 'emitted', as 'disc-cpu-emit-warps' leaves it}}
  disc_ral.cpu_kernel @k "k" specialized {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  gpu.func @k() kernel {
    gpu.return
  }
}
