// RUN: disc-opt %s --disc-cpu-scalarize --split-input-file --verify-diagnostics

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  // expected-error @below {{the kernel 'k' is in the form 'specialized', but this pass needs 'lowered', as 'disc-cpu-lower-threads' leaves it}}
  disc_ral.cpu_kernel @k "k" specialized {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  gpu.func @k() kernel {
    gpu.return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  disc_ral.cpu_kernel @k "k" lowered {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  llvm.func @k(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr) attributes {gpu.kernel} {
    // expected-error @below {{cannot lower 'gpu.thread_id' for the CPU: it is not as 'disc-cpu-lower-threads' leaves a thread's ops}}
    %t = gpu.thread_id x
    llvm.return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  disc_ral.cpu_kernel @k "k" lowered {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  // expected-error @below {{a kernel on the CPU cannot take a 'vector<8xi1>'}}
  llvm.func @k(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr, %bits: vector<8xi1>) attributes {gpu.kernel} {
    llvm.return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  disc_ral.cpu_kernel @k "k" lowered {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  llvm.func @k(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr) attributes {gpu.kernel} {
    // expected-error @below {{a thread's memory needs a static size}}
    %own = llvm.alloca %tx x f32 : (i64) -> !llvm.ptr
    llvm.return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  disc_ral.cpu_kernel @k "k" lowered {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  // expected-error @below {{more than the limit of 268435456 bytes of workgroup memory}}
  llvm.func @k(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr) attributes {gpu.kernel} {
    %tile = disc_ral.cpu_buffer workgroup 100000000 x f32 align 4 : !llvm.ptr
    llvm.return
  }
}
