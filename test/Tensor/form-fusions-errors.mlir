// RUN: disc-opt %s --split-input-file --disc-tensor-normalize --disc-tensor-form-fusions --verify-diagnostics -o /dev/null

func.func @main(%a: tensor<4x4xf32>) -> tensor<4x4xf32> attributes {disc_ral.device = #disc_ral.device<"cpu">} {
  %0 = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  // expected-error @+1 {{the device cpu cannot compute a product with cublas}}
  disc_ral.product %0 library "cublas" : tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// -----

func.func @main(%a: tensor<4x4xf32>) -> tensor<4x4xf32> attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  %0 = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  // expected-error @+1 {{the device cuda cannot compute a product with winograd}}
  disc_ral.product %0 tile [8, 2, 32] winograd 2 : tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// -----

func.func @main(%a: tensor<?x?xf32>) -> tensor<?x?xf32> attributes {disc_ral.device = #disc_ral.device<"cpu">} {
  %0 = linalg.matmul ins(%a, %a : tensor<?x?xf32>, tensor<?x?xf32>) outs(%a : tensor<?x?xf32>) -> tensor<?x?xf32>
  // expected-warning @+1 {{does not suit the method that was chosen, so it runs as a plain reduction}}
  disc_ral.product %0 tile [8, 2, 32] : tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// -----

func.func @main(%a: tensor<4x4xf32>) -> tensor<4x4xf32> attributes {disc_ral.device = #disc_ral.device<"cuda">} {
  %0 = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  // expected-warning @+1 {{a GPU picks its tiles at each launch, so this one is ignored}}
  disc_ral.product %0 tile [8, 2, 32] : tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}

// -----

func.func @main(%a: tensor<4x4xf32>) -> tensor<4x4xf32> attributes {disc_ral.device = #disc_ral.device<"cpu">} {
  %0 = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  // expected-error @+1 {{the device cpu cannot compute a product with no tile or library}}
  disc_ral.product %0 : tensor<4x4xf32>
  return %0 : tensor<4x4xf32>
}
