// RUN: disc-opt %s --disc-cpu-specialize --split-input-file --verify-diagnostics

// expected-error @below {{the device cpu has no triple or no chip; run 'disc-cpu-configure' first}}
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = "cpu"} {
    gpu.func @k() kernel {
      gpu.return
    }
  }
  func.func @host() {
    %c1 = arith.constant 1 : index
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "powerpc64-linux-gnu", chips = ["pwr8"]>
// expected-error @below {{the CPU device needs a little-endian target}}
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = #cpu} {
    gpu.func @k() kernel {
      gpu.return
    }
  }
  func.func @host() {
    %c1 = arith.constant 1 : index
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
module attributes {gpu.container_module} {
  gpu.module @m attributes {disc_ral.device = #cpu} {
    // expected-error @below {{the kernel 'k' cannot run on the CPU, which needs it as a 'gpu.func' with a body}}
    llvm.func @k() attributes {gpu.kernel}
  }
  func.func @host() {
    %c1 = arith.constant 1 : index
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }
}

// -----

#cpu = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["haswell"]>
gpu.module @m attributes {disc_ral.device = #cpu} {
  // expected-error @below {{the kernel 'k' is specialized already}}
  disc_ral.cpu_kernel @k "k" specialized {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  gpu.func @k() kernel {
    gpu.return
  }
}
