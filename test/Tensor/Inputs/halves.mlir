// Products of halves, as the importers write them. The tests also put bf16 in f16's place.
// The comments say what the libraries store, and what is left for a generated kernel.

!left = tensor<5x11xf16>
!right = tensor<11x7xf16>
!sums = tensor<5x7xf32>
!results = tensor<5x7xf16>
#each = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>

func.func private @multiply(%a: !left, %b: !right) -> !sums {
  %zeros = arith.constant dense<0.0> : !sums
  %0 = linalg.matmul ins(%a, %b : !left, !right) outs(%zeros : !sums) -> !sums
  return %0 : !sums
}

// Halves, with the bias and the ReLU.
// CASE: linear 5x11xf16
func.func @linear(%a: !left) -> !results {
  %weights = arith.constant dense<RANDOM> : tensor<11x7xf16>
  %bias = arith.constant dense<RANDOM> : tensor<7xf16>
  %zeros = arith.constant dense<0.0> : !sums
  %0 = call @multiply(%a, %weights) : (!left, !right) -> !sums
  %1 = linalg.generic {indexing_maps = [#each, #column, #each], iterator_types = ["parallel", "parallel"]}
      ins(%0, %bias : !sums, tensor<7xf16>) outs(%zeros : !sums) {
  ^bb0(%sum: f32, %term: f16, %unused: f32):
    %wide = arith.extf %term : f16 to f32
    %total = arith.addf %sum, %wide : f32
    linalg.yield %total : f32
  } -> !sums
  %2 = arith.truncf %1 : !sums to !results
  %3 = arith.extf %2 : !results to !sums
  %4 = arith.maximumf %3, %zeros fastmath<fast> : !sums
  %5 = arith.truncf %4 : !sums to !results
  return %5 : !results
}

// Halves, with the addend, whose wide copy is stored as well.
// CASE: added 5x11xf16 11x7xf16 5x7xf16
func.func @added(%a: !left, %b: !right, %c: !results) -> (!results, !sums) {
  %0 = call @multiply(%a, %b) : (!left, !right) -> !sums
  %wide = arith.extf %c : !results to !sums
  %1 = arith.addf %0, %wide : !sums
  %2 = arith.truncf %1 : !sums to !results
  return %2, %wide : !results, !sums
}

// Halves. What is added after the rounding is left.
// CASE: residual 5x11xf16 11x7xf16 5x7xf16
func.func @residual(%a: !left, %b: !right, %c: !results) -> !results {
  %0 = call @multiply(%a, %b) : (!left, !right) -> !sums
  %1 = arith.truncf %0 : !sums to !results
  %2 = arith.addf %1, %c : !results
  return %2 : !results
}

// f32, since no half holds this bias. The rounding is left.
// CASE: fine_bias 5x11xf16 11x7xf16
func.func @fine_bias(%a: !left, %b: !right) -> !results {
  %bias = arith.constant dense<1.000244140625> : !sums
  %0 = call @multiply(%a, %b) : (!left, !right) -> !sums
  %1 = arith.addf %0, %bias : !sums
  %2 = arith.truncf %1 : !sums to !results
  return %2 : !results
}

!image = tensor<2x3x5x4xf16>
!maps = tensor<2x5x5x4xf32>
!rounded = tensor<2x5x5x4xf16>

func.func private @convolve(%x: !image, %start: !maps) -> !maps {
  %zero = arith.constant 0.0 : f16
  %filter = arith.constant dense<RANDOM> : tensor<5x3x3x3xf16>
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %w: index):
    tensor.yield %zero : f16
  } : !image to tensor<2x3x7x6xf16>
  %0 = linalg.conv_2d_nchw_fchw ins(%padded, %filter : tensor<2x3x7x6xf16>, tensor<5x3x3x3xf16>)
      outs(%start : !maps) -> !maps
  return %0 : !maps
}

// Halves, with the bias and a ReLU that keeps a NaN.
// CASE: conv 2x3x5x4xf16
func.func @conv(%x: !image) -> !rounded {
  %bias = arith.constant dense<RANDOM> : tensor<5xf16>
  %zeros = arith.constant dense<0.0> : !maps
  %wide = arith.extf %bias : tensor<5xf16> to tensor<5xf32>
  %start = linalg.broadcast ins(%wide : tensor<5xf32>) outs(%zeros : !maps) dimensions = [0, 2, 3]
  %0 = call @convolve(%x, %start) : (!image, !maps) -> !maps
  %1 = arith.truncf %0 : !maps to !rounded
  %2 = arith.extf %1 : !rounded to !maps
  %positive = arith.cmpf ugt, %2, %zeros : !maps
  %3 = arith.select %positive, %2, %zeros : tensor<2x5x5x4xi1>, !maps
  %4 = arith.truncf %3 : !maps to !rounded
  return %4 : !rounded
}

// Halves, with nothing more.
// CASE: bare_conv 2x3x5x4xf16
func.func @bare_conv(%x: !image) -> !rounded {
  %zeros = arith.constant dense<0.0> : !maps
  %0 = call @convolve(%x, %zeros) : (!image, !maps) -> !maps
  %1 = arith.truncf %0 : !maps to !rounded
  return %1 : !rounded
}

// No library stores these sums in f32.
func.func @wide_conv(%x: !image) -> !maps {
  %zeros = arith.constant dense<0.0> : !maps
  %0 = call @convolve(%x, %zeros) : (!image, !maps) -> !maps
  return %0 : !maps
}

// No library takes two types of factors. The other product is stored in f32, to be rounded downward.
func.func @unusual(%a: !left, %b: !right, %wide: tensor<11x7xf32>) -> (!sums, !results) {
  %zeros = arith.constant dense<0.0> : !sums
  %0 = linalg.matmul ins(%a, %wide : !left, tensor<11x7xf32>) outs(%zeros : !sums) -> !sums
  %1 = call @multiply(%a, %b) : (!left, !right) -> !sums
  %2 = arith.truncf %1 downward : !sums to !results
  return %0, %2 : !sums, !results
}

// Halves, where the ops themselves are in halves and start from a tensor. Plain loops round
// at each step, so each sum has one term, and each weight is a power of two.
// CASE: narrow 1x1x3x1xf16 1x1x3x2xf16
func.func @narrow(%x: tensor<1x1x3x1xf16>, %start: tensor<1x1x3x2xf16>) -> (tensor<1x1x3x2xf16>, tensor<3x2xf16>) {
  %filter = arith.constant dense<[[[[0.03125, -32.0]]]]> : tensor<1x1x1x2xf16>
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %filter : tensor<1x1x3x1xf16>, tensor<1x1x1x2xf16>)
      outs(%start : tensor<1x1x3x2xf16>) -> tensor<1x1x3x2xf16>
  %a = tensor.collapse_shape %x [[0, 1, 2], [3]] : tensor<1x1x3x1xf16> into tensor<3x1xf16>
  %b = tensor.collapse_shape %filter [[0, 1, 2], [3]] : tensor<1x1x1x2xf16> into tensor<1x2xf16>
  %c = tensor.collapse_shape %start [[0, 1, 2], [3]] : tensor<1x1x3x2xf16> into tensor<3x2xf16>
  %1 = linalg.matmul ins(%a, %b : tensor<3x1xf16>, tensor<1x2xf16>) outs(%c : tensor<3x2xf16>) -> tensor<3x2xf16>
  return %0, %1 : tensor<1x1x3x2xf16>, tensor<3x2xf16>
}
