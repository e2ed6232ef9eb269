// RUN: disc-opt %s --disc-lower-structured-ops | FileCheck %s

// CHECK-LABEL: func.func @loops(
// CHECK: scf.for
// CHECK: memref.load
// CHECK: memref.store
func.func @loops(%x: memref<?xf32>, %y: memref<?xf32>) {
  linalg.copy ins(%x : memref<?xf32>) outs(%y : memref<?xf32>)
  return
}

// CHECK-LABEL: func.func @divisions(
// CHECK-NEXT: arith.ceildivsi
// CHECK-NEXT: arith.addi
func.func @divisions(%a: index, %b: index) -> index {
  %0 = index.ceildivs %a, %b
  %1 = affine.apply affine_map<(i, j) -> (i + j)>(%0, %b)
  return %1 : index
}

// CHECK-LABEL: func.func @complex(
// CHECK-COUNT-2: arith.addf
// CHECK: complex.create
func.func @complex(%a: complex<f32>, %b: complex<f32>) -> complex<f32> {
  %0 = complex.add %a, %b : complex<f32>
  return %0 : complex<f32>
}

// CHECK-LABEL: func.func @clone(
// CHECK: memref.alloc
// CHECK: memref.copy
func.func @clone(%x: memref<?xf32>) -> memref<?xf32> {
  %0 = bufferization.clone %x : memref<?xf32> to memref<?xf32>
  return %0 : memref<?xf32>
}

// The last step could wrap an i8 around.
// CHECK-LABEL: func.func @counter(
// CHECK: scf.for {{.*}} : i64
// CHECK: arith.trunci
func.func @counter(%from: i8, %to: i8, %step: i8, %out: memref<i8>) {
  scf.for %i = %from to %to step %step : i8 {
    memref.store %i, %out[] : memref<i8>
  }
  return
}
