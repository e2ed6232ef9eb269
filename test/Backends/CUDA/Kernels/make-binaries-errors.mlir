// REQUIRES: cuda
// RUN: disc-opt %s --split-input-file --verify-diagnostics --disc-cuda-make-binaries

// expected-error @+1 {{this 'gpu.module' needs 'disc-cuda-lower-to-nvvm' to run first}}
gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  gpu.func @k() kernel { gpu.return }
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
  // expected-error @+1 {{this 'llvm.mlir.global' needs 'disc-cuda-lay-out-buffers' to run first}}
  llvm.mlir.global internal @tile() {addr_space = 3 : i32} : !llvm.array<8 x f32>
}

// -----

// expected-error @+1 {{unknown CUDA architecture 'sm_81'}}
gpu.module @m [#nvvm.target<chip = "sm_81">] attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {}

// -----

module attributes {gpu.container_module} {
  gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
    // expected-error @+1 {{the kernel 'k' has 32768 bytes of parameters, over CUDA's limit of 32764}}
    llvm.func @k(%table: vector<4096xf64>) attributes {gpu.kernel, nvvm.kernel} { llvm.return }
  }
  func.func @main(%n: index, %table: vector<4096xf64>) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%table : vector<4096xf64>)
    return
  }
  disc_ral.kernel @m::@k "m::k"
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
  llvm.func @k(%x: f32, %i: i64) attributes {gpu.kernel, nvvm.kernel} {
    %count = llvm.mlir.constant(150000 : i64) : i64
    %own = llvm.alloca %count x f32 : (i64) -> !llvm.ptr
    %place = llvm.getelementptr %own[%i] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    llvm.store volatile %x, %place : f32, !llvm.ptr
    llvm.return
  }
}
// expected-error @+1 {{the kernel needs 600000 bytes of private memory, over the limit of 524288}}
disc_ral.kernel @m::@k "m::k"
