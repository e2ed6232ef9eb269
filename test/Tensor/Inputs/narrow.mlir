// Products of f16, bf16 and integers.

#rows = affine_map<(m, n, k) -> (m, k)>
#turned = affine_map<(m, n, k) -> (n, k)>
#result = affine_map<(m, n, k) -> (m, n)>

// CASE: halves 7x19xf16 19x37xf16 7x37xf32
// CASE: halves 1x0xf16 0x3xf16 1x3xf32
func.func @halves(%x: tensor<?x?xf16>, %w: tensor<?x?xf16>, %y: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = linalg.matmul ins(%x, %w : tensor<?x?xf16>, tensor<?x?xf16>) outs(%y : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CASE: turned 9x33xbf16 21x33xbf16 9x21xf32
func.func @turned(%x: tensor<?x33xbf16>, %w: tensor<21x33xbf16>, %y: tensor<?x21xf32>) -> tensor<?x21xf32> {
  %0 = linalg.matmul indexing_maps = [#rows, #turned, #result]
      ins(%x, %w : tensor<?x33xbf16>, tensor<21x33xbf16>) outs(%y : tensor<?x21xf32>) -> tensor<?x21xf32>
  return %0 : tensor<?x21xf32>
}

// The weights are too many to be widened when compiling, and cannot take the scale.
// CASE: scaled 3x130xf32
func.func @scaled(%x: tensor<3x130xf32>) -> tensor<3x131xf32> {
  %w = arith.constant dense<RANDOM> : tensor<130x131xf16>
  %start = arith.constant dense<0.25> : tensor<3x131xf32>
  %scale = arith.constant dense<0.3> : tensor<3x131xf32>
  %wide = arith.extf %w : tensor<130x131xf16> to tensor<130x131xf32>
  %0 = linalg.matmul ins(%x, %wide : tensor<3x130xf32>, tensor<130x131xf32>) outs(%start : tensor<3x131xf32>) -> tensor<3x131xf32>
  %1 = arith.mulf %0, %scale : tensor<3x131xf32>
  return %1 : tensor<3x131xf32>
}

// The loops round each partial sum. A single row gets a wider tile.
// CASE: rounded 1x9xf16 9x256xf16 1x256xf16 ~3e-3
func.func @rounded(%x: tensor<1x9xf16>, %w: tensor<9x256xf16>, %y: tensor<1x256xf16>) -> tensor<1x256xf16> {
  %0 = linalg.matmul ins(%x, %w : tensor<1x9xf16>, tensor<9x256xf16>) outs(%y : tensor<1x256xf16>) -> tensor<1x256xf16>
  return %0 : tensor<1x256xf16>
}

// CASE: signs 7x29xi8 29x35xi8 ~0
func.func @signs(%x: tensor<7x29xi8>, %w: tensor<29x35xi8>) -> (tensor<7x35xi32>, tensor<7x35xi32>, tensor<7x35xi64>, tensor<7x35xi8>) {
  %start = arith.constant dense<5> : tensor<7x35xi32>
  %long = arith.constant dense<0> : tensor<7x35xi64>
  %short = arith.constant dense<-3> : tensor<7x35xi8>
  %0 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%x, %w : tensor<7x29xi8>, tensor<29x35xi8>) outs(%start : tensor<7x35xi32>) -> tensor<7x35xi32>
  %wide = arith.extui %w : tensor<29x35xi8> to tensor<29x35xi32>
  %1 = linalg.matmul ins(%x, %wide : tensor<7x29xi8>, tensor<29x35xi32>) outs(%start : tensor<7x35xi32>) -> tensor<7x35xi32>
  %2 = linalg.matmul ins(%x, %w : tensor<7x29xi8>, tensor<29x35xi8>) outs(%long : tensor<7x35xi64>) -> tensor<7x35xi64>
  %3 = linalg.matmul ins(%x, %w : tensor<7x29xi8>, tensor<29x35xi8>) outs(%short : tensor<7x35xi8>) -> tensor<7x35xi8>
  return %0, %1, %2, %3 : tensor<7x35xi32>, tensor<7x35xi32>, tensor<7x35xi64>, tensor<7x35xi8>
}

// CASE: convolution 1x5x6x7xi8 ~0
func.func @convolution(%x: tensor<1x5x6x7xi8>) -> tensor<1x18x4x5xi32> {
  %w = arith.constant dense<RANDOM> : tensor<18x5x3x3xi8>
  %start = arith.constant dense<0> : tensor<1x18x4x5xi32>
  %0 = linalg.conv_2d_nchw_fchw ins(%x, %w : tensor<1x5x6x7xi8>, tensor<18x5x3x3xi8>) outs(%start : tensor<1x18x4x5xi32>) -> tensor<1x18x4x5xi32>
  return %0 : tensor<1x18x4x5xi32>
}
