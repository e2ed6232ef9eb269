// RUN: disc-opt %s --disc-tensor-inline | FileCheck %s --implicit-check-not=@negate

func.func private @negate(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.negf %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}

func.func private @scalar(%x: f32) -> f32 {
  return %x : f32
}

// CHECK-LABEL: func.func @calls(
// CHECK: arith.negf
// CHECK: call @scalar
func.func @calls(%x: tensor<4xf32>, %y: f32) -> (tensor<4xf32>, f32) {
  %0 = call @negate(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = call @scalar(%y) : (f32) -> f32
  return %0, %1 : tensor<4xf32>, f32
}

// CHECK-LABEL: func.func @recursive(
// CHECK-NEXT: call @recursive
func.func @recursive(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = call @recursive(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
