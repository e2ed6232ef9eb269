// RUN: disc-opt %s --disc-lower-to-llvm --split-input-file --verify-diagnostics

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k() kernel {
      // expected-error @below {{cannot lower 'nvvm.barrier0' for the CPU}}
      // expected-note @below {{its type is}}
      nvvm.barrier0
      gpu.return
    }
  }
  func.func @f(%ctx: !disc_ral.context, %c: index) {
    gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k(%n: index) kernel {
      // expected-error @below {{a kernel's own memory needs a static shape and layout}}
      %m = memref.alloca(%n) : memref<?xindex>
      memref.store %n, %m[%n] : memref<?xindex>
      gpu.return
    }
  }
  func.func @f(%ctx: !disc_ral.context, %c: index) {
    gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c) args(%c : index)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    // expected-error @below {{more than the limit of 524288 bytes of private memory}}
    gpu.func @k(%n: index) kernel {
      %m = memref.alloca() : memref<100000xindex>
      memref.store %n, %m[%n] : memref<100000xindex>
      gpu.return
    }
  }
  func.func @f(%ctx: !disc_ral.context, %c: index) {
    gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c) args(%c : index)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k() kernel {
      // expected-error @below {{cannot lower 'llvm.inline_asm' for the CPU}}
      llvm.inline_asm has_side_effects "trap;", "" : () -> ()
      gpu.return
    }
  }
  func.func @f(%ctx: !disc_ral.context, %c: index) {
    gpu.launch_func @m::@k blocks in (%c, %c, %c) threads in (%c, %c, %c)
    return
  }
}
