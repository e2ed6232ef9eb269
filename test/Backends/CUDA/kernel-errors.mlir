// REQUIRES: cuda
// RUN: disc-opt %s --split-input-file --verify-diagnostics --disc-lower-to-llvm=devices=cuda

module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func @sum(%x: i32) -> i32 {
      %sum = gpu.subgroup_reduce add %x : (i32) -> i32
      return %sum : i32
    }
    gpu.func @kernel(%x: i32, %out: memref<i32>, %first: i1) kernel {
      // expected-error @+1 {{cannot take the address of 'sum', which has warp ops}}
      %f = func.constant @sum : (i32) -> i32
      %y = func.call_indirect %f(%x) : (i32) -> i32
      memref.store %y, %out[] : memref<i32>
      gpu.return
    }
  }
  func.func @main(%n: index, %x: i32, %out: memref<i32>, %first: i1) {
    gpu.launch_func @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n)
        args(%x : i32, %out : memref<i32>, %first : i1)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @kernels {
    llvm.func @sum(%x: i32) -> i32 {
      // expected-error @+1 {{works across a warp, so it must be in a kernel or a 'func.func'}}
      %sum = gpu.subgroup_reduce add %x : (i32) -> i32
      llvm.return %sum : i32
    }
    gpu.func @kernel(%x: i32) kernel {
      %y = llvm.call @sum(%x) : (i32) -> i32
      gpu.return
    }
  }
  func.func @main(%n: index, %x: i32) {
    gpu.launch_func @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : i32)
    return
  }
}

// -----

!C = !gpu.mma_matrix<3x5xf32, "COp">
func.func @main(%n: index, %x: f32, %out: memref<3x5xf32>) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    // expected-error @+1 {{whose elements the 32 lanes cannot share equally}}
    %c = gpu.subgroup_mma_constant_matrix %x : !C
    gpu.subgroup_mma_store_matrix %c, %out[%n, %n] {leadDimension = 5 : index} : !C, memref<3x5xf32>
    gpu.terminator
  }
  return
}

// -----

!A = !gpu.mma_matrix<16x16xf16, "AOp">
!B = !gpu.mma_matrix<16x16xf16, "BOp">
!C = !gpu.mma_matrix<16x16xi32, "COp">
func.func @main(%n: index, %x: f16, %y: i32, %out: memref<16x16xi32>) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %a = gpu.subgroup_mma_constant_matrix %x : !A
    %b = gpu.subgroup_mma_constant_matrix %x : !B
    %c = gpu.subgroup_mma_constant_matrix %y : !C
    // expected-error @+2 {{cannot lower 'gpu.subgroup_mma_compute' for CUDA}}
    // expected-note @+1 {{its type is}}
    %d = gpu.subgroup_mma_compute %a, %b, %c : !A, !B -> !C
    gpu.subgroup_mma_store_matrix %d, %out[%n, %n] {leadDimension = 16 : index} : !C, memref<16x16xi32>
    gpu.terminator
  }
  return
}
