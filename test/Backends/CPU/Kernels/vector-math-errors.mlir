// RUN: disc-opt %s --disc-cpu-vector-math --split-input-file --verify-diagnostics

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  // expected-error @below {{the kernel 'k' is in the form 'specialized', but this pass needs 'emitted', as 'disc-cpu-emit-warps' leaves it}}
  disc_ral.cpu_kernel @k "k" specialized {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  gpu.func @k() kernel {
    gpu.return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  llvm.func internal @plan() {
    llvm.return
  }
  // expected-error @below {{the kernel 'k' was emitted for other chips than its device has}}
  disc_ral.cpu_kernel @k "k" emitted lanes 8 along thread_x
      {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>,
       plans = [@plan, @plan], runs = [@plan, @plan]}
  llvm.func @k() attributes {gpu.kernel}
}
