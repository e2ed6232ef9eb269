// RUN: disc-opt %s --split-input-file --verify-diagnostics --disc-cuda-lay-out-buffers

module attributes {gpu.container_module} {
  gpu.module @m [#nvvm.target<chip = "sm_90">, #nvvm.target<chip = "sm_86">]
      attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
    llvm.mlir.global internal @small() {addr_space = 3 : i32} : !llvm.array<1000 x f32>
    // expected-error @+1 {{this buffer of 100000 bytes brings the workgroup memory of kernel 'k' to 104000 bytes, over the limit of 101376 on sm_86}}
    llvm.mlir.global internal @large() {addr_space = 3 : i32} : !llvm.array<25000 x f32>
    llvm.func @k() attributes {gpu.kernel} {
      %small = llvm.mlir.addressof @small : !llvm.ptr<3>
      %large = llvm.mlir.addressof @large : !llvm.ptr<3>
      llvm.return
    }
  }
  func.func @main(%n: index) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
  disc_ral.kernel @m::@k "m::k"
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
  llvm.func @k(%fine: i1) attributes {gpu.kernel} {
    // expected-error @+1 {{this 'cf.assert' needs 'disc-cuda-lower-reports' to run first}}
    cf.assert %fine, "it is not"
    llvm.return
  }
}
