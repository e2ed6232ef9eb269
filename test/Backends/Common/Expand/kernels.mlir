// RUN: disc-opt %s --pass-pipeline='builtin.module(gpu.module(disc-expand-ops))' | FileCheck %s

gpu.module @shared {
  // CHECK-LABEL: func.func @shuffle(
  // CHECK: gpu.lane_id
  // CHECK: arith.xori
  // CHECK: %[[FROM:.*]] = arith.select
  // CHECK: gpu.shuffle idx %arg0, %[[FROM]]
  func.func @shuffle(%v: f32, %by: i32, %width: i32) -> f32 {
    %other, %valid = gpu.shuffle xor %v, %by, %width : f32
    return %other : f32
  }

  // CHECK-LABEL: func.func @rotate(
  // CHECK: arith.addi
  // CHECK: gpu.shuffle idx %arg0
  func.func @rotate(%v: f32) -> f32 {
    %other, %valid = gpu.rotate %v, 1, 16 : f32
    return %other : f32
  }

  // CHECK-LABEL: func.func @all_reduce(
  // CHECK: %[[PART:.*]] = gpu.subgroup_reduce add %arg0
  // CHECK: memref.store %[[PART]], {{.*}} : memref<32xf32, #gpu.address_space<workgroup>>
  // CHECK-NEXT: gpu.barrier
  // CHECK: arith.addf
  // CHECK: gpu.barrier
  func.func @all_reduce(%v: f32) -> f32 {
    %sum = gpu.all_reduce add %v uniform {} : (f32) -> f32
    return %sum : f32
  }

  // CHECK-LABEL: func.func @global_id(
  // CHECK-NEXT: gpu.block_id y
  // CHECK-NEXT: gpu.block_dim y
  // CHECK-NEXT: arith.muli
  // CHECK-NEXT: gpu.thread_id y
  // CHECK-NEXT: arith.addi
  func.func @global_id() -> index {
    %i = gpu.global_id y
    return %i : index
  }

  // CHECK-LABEL: func.func @copy(
  // CHECK: scf.for
  // CHECK-NEXT: memref.load %arg0
  // CHECK-NEXT: memref.store
  func.func @copy(%x: memref<4xf32>, %y: memref<4xf32>) {
    memref.copy %x, %y : memref<4xf32> to memref<4xf32>
    return
  }

  // CHECK-LABEL: func.func @parallel(
  // CHECK: scf.for %
  // CHECK: memref.store
  func.func @parallel(%x: memref<4xindex>) {
    scf.forall (%i) in (4) {
      memref.store %i, %x[%i] : memref<4xindex>
    }
    return
  }

  // CHECK-LABEL: func.func @print(
  // CHECK-NEXT: gpu.printf "%d\0A", %arg0
  func.func @print(%v: i32) {
    vector.print %v : i32
    return
  }
}

// Each back end keeps some ops for its own passes.
gpu.module @cpu attributes {disc_ral.device = "cpu"} {
  // CHECK-LABEL: func.func @on_cpu(
  // CHECK: llvm.cmpxchg
  // CHECK: memref.subview
  func.func @on_cpu(%x: memref<8x4xf32>, %i: index, %v: f32) -> memref<4xf32, strided<[1], offset: ?>> {
    %a = memref.atomic_rmw mulf %v, %x[%i, %i] : (f32, memref<8x4xf32>) -> f32
    %row = memref.subview %x[%i, 0] [1, 4] [1, 1] : memref<8x4xf32> to memref<4xf32, strided<[1], offset: ?>>
    return %row : memref<4xf32, strided<[1], offset: ?>>
  }
}

gpu.module @cuda attributes {disc_ral.device = "cuda"} {
  // CHECK-LABEL: func.func @on_cuda(
  // CHECK: memref.atomic_rmw mulf
  // CHECK: memref.reinterpret_cast
  func.func @on_cuda(%x: memref<8x4xf32>, %i: index, %v: f32) -> memref<4xf32, strided<[1], offset: ?>> {
    %a = memref.atomic_rmw mulf %v, %x[%i, %i] : (f32, memref<8x4xf32>) -> f32
    %row = memref.subview %x[%i, 0] [1, 4] [1, 1] : memref<8x4xf32> to memref<4xf32, strided<[1], offset: ?>>
    return %row : memref<4xf32, strided<[1], offset: ?>>
  }
}
