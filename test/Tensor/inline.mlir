// RUN: disc-opt %s --disc-tensor-inline | FileCheck %s --implicit-check-not=@negate
// RUN: disc-opt %s --disc-tensor-inline --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=PLACE

func.func private @negate(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.negf %x : tensor<4xf32> loc(unknown)
  return %0 : tensor<4xf32>
}

func.func private @scalar(%x: f32) -> f32 {
  return %x : f32
}

// CHECK-LABEL: func.func @calls(
// CHECK: arith.negf
// CHECK: call @scalar
// An op without a location takes that of the call.
// PLACE: arith.negf {{.*}}inline.mlir":[[@LINE+2]]:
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
