// RUN: disc-opt %s --verify-diagnostics --disc-cuda-place-allocations

gpu.module @m attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  gpu.func @k(%n: index) kernel {
    // expected-error @+1 {{needs a static shape for workgroup memory}}
    %buffer = memref.alloc(%n) : memref<?xf32, #gpu.address_space<workgroup>>
    gpu.return
  }
}
