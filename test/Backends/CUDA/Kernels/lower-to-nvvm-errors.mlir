// RUN: disc-opt %s --split-input-file --verify-diagnostics --disc-cuda-lower-to-nvvm

// expected-error @+1 {{this 'gpu.module' needs 'disc-cuda-select-targets' to run first}}
gpu.module @m attributes {disc_ral.device = #disc_ral.device<"cuda">} {}

// -----

gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  gpu.func @k(%n: index) kernel {
    // expected-error @+1 {{this 'memref.alloca' needs 'disc-cuda-place-allocations' to run first}}
    %buffer = memref.alloca(%n) : memref<?xf32>
    gpu.return
  }
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  gpu.func @k(%x: memref<i32>, %v: i32) kernel {
    // expected-error @+1 {{this 'memref.atomic_rmw' needs 'disc-cuda-lower-atomics' to run first}}
    memref.atomic_rmw addi %v, %x[] : (i32, memref<i32>) -> i32
    gpu.return
  }
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  gpu.func @k() kernel {
    // expected-error @+1 {{this 'gpu.barrier' needs 'disc-cuda-lower-warp-ops' to run first}}
    gpu.barrier
    gpu.return
  }
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  gpu.func @k(%x: f32) kernel {
    // expected-error @+1 {{whose elements the 32 lanes cannot share equally}}
    %c = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<3x5xf32, "COp">
    gpu.return
  }
}

// -----

!A = !gpu.mma_matrix<16x16xf16, "AOp">
!B = !gpu.mma_matrix<16x16xf16, "BOp">
!C = !gpu.mma_matrix<16x16xi32, "COp">
gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  gpu.func @k(%x: f16, %y: i32) kernel {
    %a = gpu.subgroup_mma_constant_matrix %x : !A
    %b = gpu.subgroup_mma_constant_matrix %x : !B
    %c = gpu.subgroup_mma_constant_matrix %y : !C
    // expected-error @+2 {{cannot lower 'gpu.subgroup_mma_compute' for CUDA}}
    // expected-note @+1 {{its type is}}
    %d = gpu.subgroup_mma_compute %a, %b, %c : !A, !B -> !C
    gpu.return
  }
}
