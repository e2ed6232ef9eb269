// RUN: disc-opt %s --split-input-file --disc-tensor-normalize --disc-tensor-choose-methods --verify-diagnostics -o /dev/null

// expected-note @+1 {{'disc-ral-assign-devices' gives it one}}
func.func @main(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-error @+1 {{in a function without a device}}
  %0 = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// -----

// expected-error @+1 {{the device cpu has no triple or no chip}}
func.func @main(%a: tensor<4x4xf32>) -> tensor<4x4xf32> attributes {disc_ral.device = #disc_ral.device<"cpu">} {
  %0 = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}
