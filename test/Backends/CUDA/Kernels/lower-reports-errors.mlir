// RUN: disc-opt %s --split-input-file --verify-diagnostics --disc-cuda-lower-reports

// expected-error @+1 {{this 'gpu.module' needs 'disc-cuda-lower-to-nvvm' to run first}}
gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  gpu.func @k() kernel { gpu.return }
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
  llvm.func @k(%x: f32) attributes {gpu.kernel} {
    // expected-error @+1 {{this 'gpu.printf' needs 'disc-cuda-lower-to-nvvm' to run first}}
    gpu.printf "%f", %x : f32
    llvm.return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
    llvm.func @k() attributes {gpu.kernel} { llvm.return }
  }
  func.func @main(%n: index) {
    // expected-error @+1 {{this 'gpu.launch_func' needs 'disc-cuda-prepare-kernels' to run first}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
  llvm.func @k(%fine: i1, %word: !llvm.ptr, %tag: i32) attributes {gpu.kernel} {
    // expected-error @+1 {{is in a module whose reports are lowered already}}
    cf.assert %fine, "it is not"
    llvm.return
  }
}
disc_ral.kernel @m::@k "m::k" {assertions = []}
