// RUN: disc-opt %s --split-input-file --verify-diagnostics

gpu.module @m {
  // expected-error @below {{has a size that no launch can have}}
  disc_ral.cpu_kernel @k "k" specialized {block = array<i64: 2048, 1, 1>, grid = array<i64: 1, 1, 1>}
  gpu.func @k() kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @below {{must have lanes just from the form 'grouped' on}}
  disc_ral.cpu_kernel @k "k" grouped {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  gpu.func @k() kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @below {{must have 1, 2, 4, 8, 16 or 32 lanes}}
  disc_ral.cpu_kernel @k "k" grouped lanes 24 along thread_x {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  gpu.func @k() kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @below {{can flatten its block only along 'thread_x'}}
  disc_ral.cpu_kernel @k "k" grouped lanes 32 along thread_y {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>, flattens_block}
  gpu.func @k() kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @below {{must have as many 'plans' as 'runs', just in the form 'emitted'}}
  disc_ral.cpu_kernel @k "k" emitted lanes 32 along thread_x {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  gpu.func @k() kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @below {{names @k, which is not a function in the form 'flat'}}
  disc_ral.cpu_kernel @k "k" flat {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>}
  func.func @k(%n: i64) {
    return
  }
}

// -----

gpu.module @m {
  // expected-error @below {{names @k, which is not an 'llvm.func' with a body}}
  disc_ral.cpu_kernel @k "k" emitted lanes 32 along thread_x {block = array<i64: 32, 1, 1>, grid = array<i64: 1, 1, 1>,
      plans = [@k], runs = [@k]}
  llvm.func @k()
}

// -----

// expected-error @below {{needs elements of a type that an LLVM array can have}}
%0 = disc_ral.cpu_buffer private 4 x index align 8 : !llvm.ptr

// -----

// expected-error @below {{needs an alignment that is a power of two}}
%0 = disc_ral.cpu_buffer private 4 x i8 align 3 : !llvm.ptr
