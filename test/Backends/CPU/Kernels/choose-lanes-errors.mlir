// RUN: disc-opt %s --disc-cpu-choose-lanes --split-input-file --verify-diagnostics

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  // expected-error @below {{the kernel 'k' is in the form 'specialized', but this pass needs 'scalar', as 'disc-cpu-scalarize' leaves it}}
  disc_ral.cpu_kernel @k "k" specialized {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  gpu.func @k() kernel {
    gpu.return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  disc_ral.cpu_kernel @k "k" scalar {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  func.func @k(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr) attributes {gpu.kernel} {
    // expected-error @below {{cannot lower 'llvm.load' for the CPU: it is not as 'disc-cpu-scalarize' leaves a thread's ops}}
    %v = llvm.load %launch : !llvm.ptr -> vector<4xf32>
    return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  disc_ral.cpu_kernel @k "k" scalar {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  func.func @k(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr) attributes {gpu.kernel} {
    // expected-error @below {{cannot lower 'llvm.load' for the CPU: it is not as 'disc-cpu-scalarize' leaves a thread's ops}}
    %v = llvm.load %launch : !llvm.ptr -> !llvm.struct<(i32, i32)>
    return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  disc_ral.cpu_kernel @k "k" scalar {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  func.func @k(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr) attributes {gpu.kernel} {
    // expected-error @below {{cannot lower 'llvm.getelementptr' for the CPU: it is not as 'disc-cpu-scalarize' leaves a thread's ops}}
    %p = llvm.getelementptr %launch[%tx] : (!llvm.ptr, i64) -> !llvm.ptr, f32
    return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  disc_ral.cpu_kernel @k "k" scalar {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  func.func @k(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr) attributes {gpu.kernel} {
    // expected-error @below {{cannot lower 'memref.alloca' for the CPU: it is not as 'disc-cpu-scalarize' leaves a thread's ops}}
    %m = memref.alloca() : memref<f32>
    return
  }
}
