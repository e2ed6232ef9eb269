// RUN: disc-opt %s --disc-cuda-lower-atomics | FileCheck %s --implicit-check-not=llvm.fence --implicit-check-not=atomic_rmw
// RUN: disc-opt %s --disc-cuda-lower-atomics --disc-cuda-lower-atomics | FileCheck %s --implicit-check-not=llvm.fence

#cuda = #disc_ral.device<"cuda">

// CHECK-LABEL: @used
// CHECK: llvm.fence syncscope("device") release
// CHECK: llvm.atomicrmw umax {{.*}} syncscope("device") monotonic : !llvm.ptr, i32
// CHECK: llvm.fence syncscope("device") acquire
gpu.module @used attributes {disc_ral.device = #cuda} {
  gpu.func @k(%x: memref<?xi32>, %i: index, %v: i32) kernel {
    %old = memref.atomic_rmw maxu %v, %x[%i] : (i32, memref<?xi32>) -> i32
    memref.store %old, %x[%i] : memref<?xi32>
    gpu.return
  }
}

// CHECK-LABEL: @unused
// CHECK: llvm.atomicrmw add {{.*}} syncscope("block") monotonic : !llvm.ptr<3>, i64
gpu.module @unused attributes {disc_ral.device = #cuda} {
  gpu.func @k(%v: i64) workgroup(%x: memref<i64, 3>) kernel {
    memref.atomic_rmw addi %v, %x[] : (i64, memref<i64, 3>) -> i64
    gpu.return
  }
}

// CHECK-LABEL: @loop
// CHECK: scf.while
// CHECK: llvm.cmpxchg {{.*}} syncscope("device") monotonic monotonic
gpu.module @loop attributes {disc_ral.device = #cuda} {
  gpu.func @k(%x: memref<i32>, %v: i32) kernel {
    memref.atomic_rmw muli %v, %x[] : (i32, memref<i32>) -> i32
    gpu.return
  }
}

// CHECK-LABEL: @own_memory
// CHECK: memref.load
// CHECK-NEXT: arith.addi
// CHECK-NEXT: memref.store
gpu.module @own_memory attributes {disc_ral.device = #cuda} {
  gpu.func @k(%v: i32) kernel {
    %x = memref.alloca() : memref<i32>
    memref.atomic_rmw addi %v, %x[] : (i32, memref<i32>) -> i32
    gpu.return
  }
}
