// RUN: disc-opt %s --disc-expand-ops | FileCheck %s

// CHECK-LABEL: func.func @sum(
// CHECK: %[[ZERO:.*]] = arith.constant -0.0
// CHECK: vector.reduction <add>, %arg0, %[[ZERO]]
func.func @sum(%x: vector<4xf32>) -> f32 {
  %y = vector.reduction <add>, %x : vector<4xf32> into f32
  return %y : f32
}

// CHECK-LABEL: func.func @masked_maximum(
// CHECK: %[[NEUTRAL:.*]] = arith.constant dense<0xFF800000>
// CHECK: %[[ALL:.*]] = arith.select %arg1, %arg0, %[[NEUTRAL]]
// CHECK: vector.reduction <maximumf>, %[[ALL]]
func.func @masked_maximum(%x: vector<4xf32>, %on: vector<4xi1>) -> f32 {
  %y = vector.mask %on {
    vector.reduction <maximumf>, %x : vector<4xf32> into f32
  } : vector<4xi1> -> f32
  return %y : f32
}

// CHECK-LABEL: func.func @transfer(
// CHECK-COUNT-2: vector.load {{.*}} vector<4xf32>
// CHECK-NOT: vector.transfer_read
func.func @transfer(%x: memref<8x8xf32>, %i: index, %pad: f32) -> vector<2x4xf32> {
  %y = vector.transfer_read %x[%i, %i], %pad {in_bounds = [true, true]} : memref<8x8xf32>, vector<2x4xf32>
  return %y : vector<2x4xf32>
}

// CHECK-LABEL: func.func @strided(
// CHECK: scf.if
// CHECK: memref.load
// CHECK: scf.if
// CHECK: memref.load
// CHECK-NOT: vector.maskedload
func.func @strided(%x: memref<8xf32, strided<[2]>>, %i: index, %on: vector<2xi1>, %other: vector<2xf32>) -> vector<2xf32> {
  %y = vector.maskedload %x[%i], %on, %other
      : memref<8xf32, strided<[2]>>, vector<2xi1>, vector<2xf32> into vector<2xf32>
  return %y : vector<2xf32>
}
