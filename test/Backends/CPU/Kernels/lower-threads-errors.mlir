// RUN: disc-opt %s --disc-cpu-lower-threads --split-input-file --verify-diagnostics

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  // expected-error @below {{the kernel 'k' is in the form 'specialized', but this pass needs 'flat', as 'disc-cpu-flatten' leaves it}}
  disc_ral.cpu_kernel @k "k" specialized {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  gpu.func @k() kernel {
    gpu.return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"], options = {checked}>
gpu.module @m attributes {disc_ral.device = #cpu} {
  // expected-error @below {{the kernel 'k' is in the form 'flat', but this pass needs 'checked', as 'disc-cpu-insert-checks' leaves it}}
  disc_ral.cpu_kernel @k "k" flat {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  func.func @k(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr) attributes {gpu.kernel} {
    return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  disc_ral.cpu_kernel @k "k" flat {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  func.func @k(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr, %v: i32) attributes {gpu.kernel} {
    // expected-error @below {{cannot lower 'gpu.shuffle' for the CPU}}
    // expected-note @below {{its type is}}
    %other, %valid = gpu.shuffle xor %v, %v, %v : i32
    llvm.store %other, %launch : i32, !llvm.ptr
    return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  disc_ral.cpu_kernel @k "k" flat {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  // expected-error @below {{a recursive function cannot name the workgroup global 'tile'}}
  memref.global "private" @tile : memref<f32, 3>
  func.func @f() {
    %tile = memref.get_global @tile : memref<f32, 3>
    return
  }
  func.func @k(%tx: i64, %ty: i64, %tz: i64, %bx: i64, %by: i64, %bz: i64, %sx: i64, %sy: i64, %sz: i64,
      %gx: i64, %gy: i64, %gz: i64, %lane: i64, %warp: i64, %bytes: i64, %launch: !llvm.ptr) attributes {gpu.kernel} {
    call @f() : () -> ()
    return
  }
}
