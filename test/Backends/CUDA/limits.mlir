// REQUIRES: cuda
// RUN: disc-opt %s --split-input-file --verify-diagnostics --disc-lower-to-llvm='devices=cuda cuda-arch=sm_90,sm_86'

!large = memref<25000xf32, #gpu.address_space<workgroup>>
!small = memref<1000xf32, #gpu.address_space<workgroup>>
func.func @shared_memory(%x: f32, %n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %small = memref.alloc() : !small
    // expected-error @below {{this buffer of 100000 bytes brings the workgroup memory of kernel 'shared_memory_kernel' to 104000 bytes, over the limit of 101376 on sm_86}}
    %large = memref.alloc() : !large
    memref.store %x, %small[%tx] : !small
    memref.store %x, %large[%tx] : !large
    gpu.terminator
  }
  return
}

// -----

func.func @parameters(%x: f64, %n: index) {
  %table = vector.broadcast %x : f64 to vector<4096xf64>
  // expected-error @below {{the kernel 'parameters_kernel' has 32800 bytes of parameters, over CUDA's limit of 32764}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %v = vector.extract %table[%tx] : f64 from vector<4096xf64>
    gpu.printf "%f", %v : f64
    gpu.terminator
  }
  return
}

// -----

func.func @private_memory(%x: memref<?xf32>, %n: index) {
  // expected-error @below {{the kernel needs 600000 bytes of private memory, over the limit of 524288}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %own = memref.alloca() : memref<150000xf32>
    %a = memref.load %x[%tx] : memref<?xf32>
    memref.store %a, %own[%tx] : memref<150000xf32>
    %b = memref.load %own[%ty] : memref<150000xf32>
    memref.store %b, %x[%tx] : memref<?xf32>
    gpu.terminator
  }
  return
}
