// RUN: disc-opt %s --split-input-file --disc-tensor-simplify-sizes --verify-diagnostics -o /dev/null

func.func @late() -> tensor<?xf32> {
  // expected-error @+1 {{this pass must run before fusions are formed}}
  %0 = disc_ral.fusion -> tensor<?xf32> {
    %1 = tensor.empty() : tensor<4xf32>
    disc_ral.yield %1 : tensor<4xf32>
  }
  return %0 : tensor<?xf32>
}
