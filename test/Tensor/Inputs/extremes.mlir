// Infinities, NaNs and overflows, where products are rearranged.

!Large = tensor<1x22x23x64xf32>
!LargeResult = tensor<1x20x21x64xf32>

// Winograd's method, with one extreme pixel. The clamp hides the results that it makes
// huge, so that the others are compared closely.
// CASE: large_patches 1x22x23x64xf32 f32=inf
// CASE: large_patches 1x22x23x64xf32 f32=nan
// CASE: large_patches 1x22x23x64xf32 f32=-3e38
// CASE: large_patches 1x22x23x64xf32 f32=1e30
func.func @large_patches(%x: !Large, %extreme: f32) -> (!LargeResult, !LargeResult) {
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  %w = arith.constant dense<RANDOM> : tensor<3x3x64x64xf32>
  %zeros = arith.constant dense<0.0> : !LargeResult
  %limit = arith.constant dense<100.0> : !LargeResult
  %image = tensor.insert %extreme into %x[%c0, %c9, %c9, %c9] : !Large
  %0 = linalg.conv_2d_nhwc_hwcf ins(%image, %w : !Large, tensor<3x3x64x64xf32>) outs(%zeros : !LargeResult) -> !LargeResult
  %1 = math.absf %0 : !LargeResult
  %2 = arith.minimumf %1, %limit : !LargeResult
  return %0, %2 : !LargeResult, !LargeResult
}

// Infinite weights make NaNs of the padding, and infinities of the rest.
// CASE: infinite_weights 1x64x5x5xf32
func.func @infinite_weights(%x: tensor<1x64x5x5xf32>) -> tensor<1x64x5x5xf32> {
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<0x7F800000> : tensor<64x64x3x3xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x64x5x5xf32>
  %positive = math.exp %x : tensor<1x64x5x5xf32>
  %image = tensor.pad %positive low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<1x64x5x5xf32> to tensor<1x64x7x7xf32>
  %0 = linalg.conv_2d_nchw_fchw ins(%image, %w : tensor<1x64x7x7xf32>, tensor<64x64x3x3xf32>) outs(%zeros : tensor<1x64x5x5xf32>) -> tensor<1x64x5x5xf32>
  return %0 : tensor<1x64x5x5xf32>
}

// Times its scale, one weight would overflow, and one underflow.
// CASE: scaled 2x2xf32=0,0,1e-30,inf
// CASE: scaled 2x2xf32=0,0,1e-30,0
func.func @scaled(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %zeros = arith.constant dense<0.0> : tensor<2x2xf32>
  %large = arith.constant dense<1.0e30> : tensor<2x2xf32>
  %small = arith.constant dense<1.0e-30> : tensor<2x2xf32>
  %0 = linalg.matmul ins(%x, %large : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = arith.mulf %0, %large : tensor<2x2xf32>
  %2 = linalg.matmul ins(%x, %small : tensor<2x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
  %3 = arith.mulf %2, %small : tensor<2x2xf32>
  return %1, %3 : tensor<2x2xf32>, tensor<2x2xf32>
}
