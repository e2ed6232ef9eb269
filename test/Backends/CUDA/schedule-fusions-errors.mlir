// RUN: disc-opt %s --split-input-file --disc-cuda-schedule-fusions --verify-diagnostics -o /dev/null

#cuda = #disc_ral.device<"cuda">
#matmul = {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
           iterator_types = ["parallel", "parallel", "reduction"]}
!rows = tensor<?x64xf32>
func.func @library(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> attributes {disc_ral.device = #cuda} {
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
    // expected-error @+1 {{the device cuda cannot compute a product with onednn}}
    disc_ral.product %1 library "onednn" : !rows
    disc_ral.yield %1 : !rows
  }
  return %0 : tensor<?xf32>
}
