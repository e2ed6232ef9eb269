// RUN: disc-opt %s --split-input-file --verify-diagnostics --disc-cuda-lower-warp-ops

gpu.module @m attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  func.func @sum(%x: i32) -> i32 {
    %sum = gpu.subgroup_reduce add %x : (i32) -> i32
    return %sum : i32
  }
  gpu.func @k(%x: i32) kernel {
    // expected-error @+1 {{cannot take the address of 'sum', which has warp ops}}
    %f = func.constant @sum : (i32) -> i32
    %y = func.call_indirect %f(%x) : (i32) -> i32
    gpu.return
  }
}

// -----

gpu.module @m attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  llvm.func @sum(%x: i32) -> i32 {
    // expected-error @+1 {{works across a warp, so it must be in a kernel or a 'func.func'}}
    %sum = gpu.subgroup_reduce add %x : (i32) -> i32
    llvm.return %sum : i32
  }
}
