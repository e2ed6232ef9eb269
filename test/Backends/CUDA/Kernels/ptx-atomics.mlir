// REQUIRES: cuda
// RUN: disc-compile %s -o %t --name program --device cuda
// RUN: llvm-strings %t/program.o | FileCheck %s --implicit-check-not=.sys --implicit-check-not=fence.

!shared = memref<i32, #gpu.address_space<workgroup>>

// CHECK-LABEL: .entry ticket_kernel(
// CHECK: fence.acq_rel.gpu
// CHECK: atom.global.add.u32
// CHECK: fence.acq_rel.gpu
// CHECK: st.global
// An unused result acquires nothing, and a loop has its fence outside.
// CHECK: fence.acq_rel.gpu
// CHECK: ld.relaxed.gpu
// CHECK: atom.relaxed.gpu{{.*}}.cas.b32
func.func @ticket(%count: memref<i32>, %out: memref<i32>, %value: i32) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %old = memref.atomic_rmw addi %value, %count[] : (i32, memref<i32>) -> i32
    memref.store %old, %out[] : memref<i32>
    memref.atomic_rmw muli %value, %count[] : (i32, memref<i32>) -> i32
    gpu.terminator
  }
  return
}

// No result in global memory is used, so nothing can see an order there.
// CHECK-LABEL: .entry histogram_kernel(
// CHECK: fence.acq_rel.cta
// CHECK: atom.shared.add.u32
// CHECK: fence.acq_rel.cta
// CHECK: atom.global.add.u32
// CHECK: atom.global.add.f32
func.func @histogram(%bin: memref<i32>, %sum: memref<f32>, %value: i32) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1)
             workgroup(%cell : !shared) {
    %old = memref.atomic_rmw addi %value, %cell[] : (i32, !shared) -> i32
    memref.atomic_rmw addi %old, %bin[] : (i32, memref<i32>) -> i32
    %term = arith.constant 1.0 : f32
    memref.atomic_rmw addf %term, %sum[] : (f32, memref<f32>) -> f32
    gpu.terminator
  }
  return
}

// The word is in host memory, where a GPU may have no atomics.
// CHECK-LABEL: .entry asserts_kernel(
// CHECK-NOT: atom.
// CHECK: st.volatile.global.b64
// CHECK-NOT: atom.
// CHECK: exit;
func.func @asserts(%fine: i1) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    cf.assert %fine, "it is not"
    gpu.terminator
  }
  return
}
