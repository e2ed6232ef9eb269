// Products whose weights are arguments, which each task copies a panel of.

#rows = affine_map<(m, n, k) -> (m, k)>
#turned = affine_map<(m, n, k) -> (n, k)>
#result = affine_map<(m, n, k) -> (m, n)>

// As PyTorch stores a layer. The last case has two blocks of rows.
// CASE: linear 7x37xf32 70x37xf32 7x70xf32
// CASE: linear 1x37xf32 1x37xf32 1x1xf32
// CASE: linear 0x37xf32 3x37xf32 0x3xf32
// CASE: linear 3x37xf32 0x37xf32 3x0xf32
// CASE: linear 1801x37xf32 17x37xf32 1801x17xf32
func.func @linear(%x: tensor<?x37xf32>, %w: tensor<?x37xf32>, %y: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = linalg.matmul indexing_maps = [#rows, #turned, #result]
      ins(%x, %w : tensor<?x37xf32>, tensor<?x37xf32>) outs(%y : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CASE: one_row 1x45xf32 19x45xf32 1x19xf32
func.func @one_row(%x: tensor<1x45xf32>, %w: tensor<19x45xf32>, %y: tensor<1x19xf32>) -> tensor<1x19xf32> {
  %0 = linalg.matmul indexing_maps = [#rows, #turned, #result]
      ins(%x, %w : tensor<1x45xf32>, tensor<19x45xf32>) outs(%y : tensor<1x19xf32>) -> tensor<1x19xf32>
  return %0 : tensor<1x19xf32>
}

// The columns are adjacent, but the rows are far apart.
// CASE: wide 35x256xf32 256x256xf32 35x256xf32
func.func @wide(%x: tensor<?x256xf32>, %w: tensor<256x256xf32>, %y: tensor<?x256xf32>) -> tensor<?x256xf32> {
  %0 = linalg.matmul ins(%x, %w : tensor<?x256xf32>, tensor<256x256xf32>) outs(%y : tensor<?x256xf32>) -> tensor<?x256xf32>
  return %0 : tensor<?x256xf32>
}

// CASE: sliced_batch 3x5x9xf64 4x11x13xf64 3x5x10xf64
func.func @sliced_batch(%x: tensor<3x5x9xf64>, %w: tensor<4x11x13xf64>, %y: tensor<3x5x10xf64>) -> tensor<3x5x10xf64> {
  %part = tensor.extract_slice %w[1, 2, 3] [3, 9, 10] [1, 1, 1] : tensor<4x11x13xf64> to tensor<3x9x10xf64>
  %0 = linalg.batch_matmul ins(%x, %part : tensor<3x5x9xf64>, tensor<3x9x10xf64>) outs(%y : tensor<3x5x10xf64>) -> tensor<3x5x10xf64>
  return %0 : tensor<3x5x10xf64>
}

// CASE: strided 2x3x12x11xf32 21x3x5x3xf32 2x21x4x5xf32
func.func @strided(%x: tensor<?x3x12x11xf32>, %w: tensor<21x3x5x3xf32>, %y: tensor<?x21x4x5xf32>) -> tensor<?x21x4x5xf32> {
  %0 = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>}
      ins(%x, %w : tensor<?x3x12x11xf32>, tensor<21x3x5x3xf32>) outs(%y : tensor<?x21x4x5xf32>) -> tensor<?x21x4x5xf32>
  return %0 : tensor<?x21x4x5xf32>
}

!small = tensor<?x80x5x6xf32>

// Winograd's method transforms the filter at run time. An infinite weight must spoil
// only its own channel.
// CASE: small_patches 2x64x7x8xf32 80x64x3x3xf32 2x80x5x6xf32 f32=1
// CASE: small_patches 1x64x7x8xf32 80x64x3x3xf32 1x80x5x6xf32 f32=inf
func.func @small_patches(%x: tensor<?x64x7x8xf32>, %w: tensor<80x64x3x3xf32>, %y: !small, %weight: f32) -> !small {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %filter = tensor.insert %weight into %w[%c2, %c2, %c0, %c2] : tensor<80x64x3x3xf32>
  %0 = linalg.conv_2d_nchw_fchw ins(%x, %filter : tensor<?x64x7x8xf32>, tensor<80x64x3x3xf32>) outs(%y : !small) -> !small
  return %0 : !small
}

!large = tensor<1x20x21x64xf32>

// CASE: large_patches 1x22x23x64xf32 3x3x64x64xf32 1x20x21x64xf32
func.func @large_patches(%x: tensor<1x22x23x64xf32>, %w: tensor<3x3x64x64xf32>, %y: !large) -> !large {
  %negated = arith.negf %w : tensor<3x3x64x64xf32>
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %negated : tensor<1x22x23x64xf32>, tensor<3x3x64x64xf32>) outs(%y : !large) -> !large
  return %0 : !large
}
