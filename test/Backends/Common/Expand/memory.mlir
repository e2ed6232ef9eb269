// RUN: disc-opt %s --disc-expand-ops | FileCheck %s

// CHECK-LABEL: func.func @subview(
// CHECK: %[[OFFSET:.*]] = arith.muli %arg1, %c4
// CHECK: memref.reinterpret_cast %arg0 to offset: [%[[OFFSET]]], sizes: [4], strides: [1]
func.func @subview(%x: memref<8x4xf32>, %i: index) -> memref<4xf32, strided<[1], offset: ?>> {
  %row = memref.subview %x[%i, 0] [1, 4] [1, 1] : memref<8x4xf32> to memref<4xf32, strided<[1], offset: ?>>
  return %row : memref<4xf32, strided<[1], offset: ?>>
}

// CHECK-LABEL: func.func @atomic(
// CHECK: scf.while
// CHECK: arith.mulf
// CHECK: llvm.cmpxchg
// CHECK: memref.atomic_rmw addf
func.func @atomic(%x: memref<f32>, %v: f32) {
  %a = memref.atomic_rmw mulf %v, %x[] : (f32, memref<f32>) -> f32
  %b = memref.atomic_rmw addf %v, %x[] : (f32, memref<f32>) -> f32
  return
}

// CHECK-LABEL: func.func @alloca(
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: scf.for
func.func @alloca(%n: index, %v: f32) {
  scf.for %i = %n to %n step %n {
    %own = memref.alloca() : memref<f32>
    memref.store %v, %own[] : memref<f32>
  }
  return
}

// CHECK-LABEL: func.func @shifted(
// CHECK: memref.load {{.*}} {alignment = 2 : i64}
func.func @shifted(%bytes: memref<16xi8>) -> f32 {
  %c2 = arith.constant 2 : index
  %view = memref.view %bytes[%c2][] : memref<16xi8> to memref<f32>
  %v = memref.load %view[] : memref<f32>
  return %v : f32
}

// CHECK-LABEL: func.func @softmax(
// CHECK: arith.maxnumf
// CHECK: math.exp
// CHECK: arith.divf
func.func @softmax(%x: memref<4x8xf32>, %y: memref<4x8xf32>) {
  linalg.softmax dimension(1) ins(%x : memref<4x8xf32>) outs(%y : memref<4x8xf32>)
  return
}

// CHECK-LABEL: func.func @affine(
// CHECK: arith.muli %arg0, %c3
func.func @affine(%i: index) -> index {
  %j = affine.apply affine_map<(i) -> (i * 3)>(%i)
  return %j : index
}
