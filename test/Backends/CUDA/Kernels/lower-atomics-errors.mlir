// RUN: disc-opt %s --verify-diagnostics --disc-cuda-lower-atomics

gpu.module @m attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  gpu.func @k(%x: memref<i24>, %v: i24) kernel {
    // expected-error @+1 {{cannot lower 'memref.atomic_rmw' on 'memref<i24>' for CUDA}}
    memref.atomic_rmw muli %v, %x[] : (i24, memref<i24>) -> i24
    gpu.return
  }
}
