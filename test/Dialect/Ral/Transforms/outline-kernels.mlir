// RUN: disc-opt %s --disc-ral-outline-kernels | FileCheck %s

// CHECK-LABEL: gpu.module @main_kernel
// CHECK-NEXT: gpu.func @main_kernel(%arg0: memref<index>)
// CHECK: arith.constant 4
func.func @main(%n: index, %out: memref<index>) {
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    memref.store %c4, %out[] : memref<index>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: gpu.module @main_cuda_kernel
// CHECK-NEXT: gpu.func @main_kernel(
func.func @main_cuda(%n: index, %out: memref<index>) attributes {disc_ral.original = "main"} {
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    memref.store %c4, %out[] : memref<index>
    gpu.terminator
  }
  return
}
