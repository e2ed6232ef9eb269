// RUN: disc-opt %s --disc-ral-hoist-kernel-globals --split-input-file --verify-diagnostics | FileCheck %s

memref.global "private" @count : memref<i32> = dense<0>
memref.global "private" constant @one : memref<i32> = dense<1>

func.func private @store(%v: i32) {
  %count = memref.get_global @count : memref<i32>
  memref.store %v, %count[] : memref<i32>
  return
}

func.func private @constant() -> i32 {
  %one = memref.get_global @one : memref<i32>
  %v = memref.load %one[] : memref<i32>
  return %v : i32
}

// Only the function that reaches a mutable global is inlined.
// CHECK-LABEL: func.func @through_calls(
// CHECK: %[[COUNT:.*]] = memref.get_global @count
// CHECK-NEXT: gpu.launch
// CHECK-NEXT: %[[V:.*]] = func.call @constant()
// CHECK-NEXT: memref.store %[[V]], %[[COUNT]]
func.func @through_calls(%c1: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %v = func.call @constant() : () -> i32
    func.call @store(%v) : (i32) -> ()
    gpu.terminator
  }
  return
}

// -----

memref.global "private" @tile : memref<i32, #gpu.address_space<workgroup>>

// CHECK-LABEL: func.func @workgroup_memory_stays(
// CHECK-NEXT: gpu.launch
// CHECK-NEXT: memref.get_global @tile
func.func @workgroup_memory_stays(%c1: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %tile = memref.get_global @tile : memref<i32, #gpu.address_space<workgroup>>
    gpu.terminator
  }
  return
}

// -----

memref.global "private" @count : memref<i32> = dense<0>

func.func private @again() {
  %count = memref.get_global @count : memref<i32>
  // expected-error @below {{so the kernel cannot share a mutable global with the host}}
  call @again() : () -> ()
  return
}

func.func @recursive(%c1: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    func.call @again() : () -> ()
    gpu.terminator
  }
  return
}
