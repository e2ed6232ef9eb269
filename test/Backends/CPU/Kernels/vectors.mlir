// RUN: disc-opt %s --disc-lower-to-llvm='triple=x86_64-linux-gnu cpu=haswell' | FileCheck %s

// A full warp loads and stores plain vectors; the last one is masked.
// CHECK-LABEL: llvm.func internal @consecutive_{{.*}}_run(
// CHECK: llvm.load {{.*}} -> vector<32xf32>
// CHECK-COUNT-8: llvm.call @_ZGVdN4v_sin(
// CHECK: llvm.store {{.*}} : vector<32xf32>
// CHECK: llvm.intr.masked.load
// CHECK: llvm.intr.masked.store
func.func @consecutive(%x: memref<?xf32>, %n: index) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %v = memref.load %x[%i] : memref<?xf32>
      %w = math.sin %v : f32
      memref.store %w, %x[%i] : memref<?xf32>
    }
    gpu.terminator
  }
  return
}

// The lanes follow y, along which memory is consecutive, and are as many as the
// block has there. What depends on x alone stays scalar.
// CHECK-LABEL: llvm.func internal @along_y_{{.*}}_run(
// CHECK: llvm.load {{.*}} -> f32
// CHECK-NOT: masked
// CHECK: llvm.store {{.*}} : vector<16xf32>
// CHECK-NOT: masked
// CHECK: llvm.return
func.func @along_y(%x: memref<?xf32>, %y: memref<?x?xf32>) {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c16, %sy = %c16, %sz = %c1) {
    %v = memref.load %x[%tx] : memref<?xf32>
    memref.store %v, %y[%tx, %ty] : memref<?x?xf32>
    gpu.terminator
  }
  return
}

// Blocks of one thread are the lanes. Only the indirect load is a gather.
// CHECK-LABEL: llvm.func internal @across_blocks_{{.*}}_run(
// CHECK: llvm.load {{.*}} -> vector<32xi64>
// CHECK: llvm.intr.masked.gather
// CHECK: llvm.store {{.*}} : vector<32xf32>
func.func @across_blocks(%at: memref<?xindex>, %x: memref<?xf32>, %y: memref<?xf32>) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c64, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %i = memref.load %at[%by] : memref<?xindex>
    %v = memref.load %x[%i] : memref<?xf32>
    memref.store %v, %y[%by] : memref<?xf32>
    gpu.terminator
  }
  return
}

// A group prefetches once, for its first lane.
// CHECK-LABEL: llvm.func internal @prefetch_{{.*}}_run(
// CHECK-COUNT-2: llvm.intr.prefetch
// CHECK-NOT: llvm.intr.prefetch
func.func @prefetch(%x: memref<?xindex>, %n: index) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    memref.prefetch %x[%n], read, locality<3>, data : memref<?xindex>
    memref.prefetch %x[%tx], read, locality<3>, data : memref<?xindex>
    %anywhere = memref.load %x[%tx] : memref<?xindex>
    memref.prefetch %x[%anywhere], read, locality<3>, data : memref<?xindex>
    gpu.terminator
  }
  return
}
