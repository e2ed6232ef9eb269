// RUN: disc-opt %s --split-input-file --disc-linalg-to-ral --verify-diagnostics --allow-unregistered-dialect -o /dev/null

func.func @unknown(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{'acme.shuffle' is not supported on tensors}}
  %0 = "acme.shuffle"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @dispatch(%ctx: !disc_ral.context, %x: tensor<4xf32>) {
  // expected-error @+1 {{'disc_ral.dispatch' is not supported on tensors}}
  disc_ral.dispatch %ctx, "show"(%x) : (tensor<4xf32>) -> ()
  return
}

// -----

func.func @tosa(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{tosa.custom}}
  %0 = tosa.custom %x {operator_name = "a", domain_name = "b", implementation_attrs = ""} : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @elided() -> tensor<4xf32> {
  // expected-error @+1 {{the resource '__elided__' has 0 bytes, which is not the size of 'tensor<4xf32>'}}
  %0 = arith.constant dense_resource<__elided__> : tensor<4xf32>
  return %0 : tensor<4xf32>
}
