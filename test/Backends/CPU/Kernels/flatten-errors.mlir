// RUN: disc-opt %s --disc-cpu-flatten --split-input-file --verify-diagnostics

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  // expected-error @below {{the kernel 'k' has no 'disc_ral.cpu_kernel'; run 'disc-cpu-specialize' first}}
  gpu.func @k() kernel {
    gpu.return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  // expected-error @below {{the kernel 'k' is in the form 'flat', but this pass needs 'specialized', as 'disc-cpu-specialize' leaves it}}
  disc_ral.cpu_kernel @k "k" flat {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  func.func @k(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr) attributes {gpu.kernel} {
    return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  disc_ral.cpu_kernel @k "k" specialized {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  // expected-error @below {{the kernel 'k' has more than one 'disc_ral.cpu_kernel'}}
  disc_ral.cpu_kernel @k "k" specialized {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  gpu.func @k() kernel {
    gpu.return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  disc_ral.cpu_kernel @k "k" specialized {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  // expected-error @below {{a kernel's own memory needs a static shape and layout}}
  gpu.func @k() workgroup(%tile: memref<?xf32, 3>) kernel {
    gpu.return
  }
}
