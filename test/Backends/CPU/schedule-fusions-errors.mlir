// RUN: disc-opt %s --split-input-file --disc-cpu-schedule-fusions --verify-diagnostics -o /dev/null

func.func @insert(%value: f32) -> tensor<?xf32> attributes {disc_ral.device = #disc_ral.device<"cpu">} {
  %0 = disc_ral.fusion ins(%value : f32) -> tensor<?xf32> {
  ^bb0(%own: f32):
    %empty = tensor.empty() : tensor<f32>
    // expected-error @+1 {{'tensor.insert' cannot be part of a fusion}}
    %1 = tensor.insert %own into %empty[] : tensor<f32>
    disc_ral.yield %1 : tensor<f32>
  }
  return %0 : tensor<?xf32>
}

// -----

// The product would not write the padding.
#cpu = #disc_ral.device<"cpu">
#matmul = {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
           iterator_types = ["parallel", "parallel", "reduction"]}
!rows = tensor<?x64xf32>
func.func @padded(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> attributes {disc_ral.device = #cpu} {
  %0 = disc_ral.fusion sizes(%n) ins(%x : tensor<?xf32>) -> tensor<?xf32> {
  ^bb0(%rows: index, %stored: tensor<?xf32>):
    %a = disc_ral.view %stored[%rows] : tensor<?xf32> to !rows
    %w = arith.constant dense<2.0> : tensor<64x64xf32>
    %1 = linalg.generic #matmul ins(%a, %w : !rows, tensor<64x64xf32>) outs(%a : !rows) {
    ^bb0(%left: f32, %right: f32, %sum: f32):
      %2 = arith.mulf %left, %right : f32
      %3 = arith.addf %sum, %2 : f32
      linalg.yield %3 : f32
    } -> !rows
    // expected-warning @+1 {{so it runs as a plain reduction}}
    disc_ral.product %1 tile [6, 1, 16] : !rows
    disc_ral.yield %1 innermost 1 multiple 48 : !rows
  }
  return %0 : tensor<?xf32>
}
