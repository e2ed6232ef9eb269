// RUN: disc-opt %s --split-input-file --disc-tensor-normalize --verify-diagnostics -o /dev/null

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

// -----

func.func @unsigned(%x: tensor<4xui8>) -> tensor<4xui8> {
  // expected-error @+1 {{cannot compute on unsigned integers}}
  %0 = tosa.abs %x : (tensor<4xui8>) -> tensor<4xui8>
  return %0 : tensor<4xui8>
}

// -----

func.func @zero_point(%x: tensor<4xi8>, %by: tensor<1xi32>, %byte: tensor<1xi8>) -> tensor<4xi8> {
  // expected-error @+1 {{needs a constant for an unsigned zero point}}
  %0 = tosa.rescale %x, %by, %byte, %byte, %byte {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

// -----

func.func @multiple(%x: tensor<2xf32>) -> tensor<?xf32> {
  %unknown = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @+1 {{has a multiple of -1, which gives no size}}
  %0 = tosa.tile %x, %unknown : (tensor<2xf32>, !tosa.shape<1>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @late() -> tensor<?xf32> {
  // expected-error @+1 {{this pass must run before fusions are formed}}
  %0 = disc_ral.fusion -> tensor<?xf32> {
    %1 = tensor.empty() : tensor<4xf32>
    disc_ral.yield %1 : tensor<4xf32>
  }
  return %0 : tensor<?xf32>
}
