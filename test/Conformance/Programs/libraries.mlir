// What a vendor library might compute otherwise than generated kernels, or refuse.
// The library tests load this bundle too.
// LIBRARIES: cublas,cudnn

!matrix = tensor<?x?xf32>
!square = tensor<2x2xf32>

// Empty sums, and empty results.
// CASE: --entry matmul --input 2x0xf32= --input 0x2xf32= --input 2x2xf32=1,2,3,4
// OUT: 2x2xf32=1,2,3,4
// CASE: --entry matmul --input 0x1xf32= --input 1x2xf32=1,2 --input 0x2xf32=
// OUT: 0x2xf32=
// CASE: --entry matmul --input 2x1xf32=1,2 --input 1x0xf32= --input 2x0xf32=
// OUT: 2x0xf32=
func.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix) -> !matrix {
  %0 = linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix) -> !matrix
  return %0 : !matrix
}

// CASE: --entry biased --input 2x0xf32= --input 0x2xf32=
// OUT: 2x2xf32=6,1,6,1
// CASE: --entry biased --input 2x1xf32=1,-9 --input 1x2xf32=1,-1
// OUT: 2x2xf32=7,1,1,4
func.func @biased(%a: tensor<2x?xf32>, %b: tensor<?x2xf32>) -> !square {
  %bias = arith.constant dense<[5.0, -6.0]> : tensor<2xf32>
  %zeros = arith.constant dense<0.0> : !square
  %start = linalg.broadcast ins(%bias : tensor<2xf32>) outs(%zeros : !square) dimensions = [0]
  %0 = linalg.matmul ins(%a, %b : tensor<2x?xf32>, tensor<?x2xf32>) outs(%start : !square) -> !square
  %1 = arith.maximumf %0, %zeros fastmath<fast> : !square
  // A zero may have either sign.
  %ones = arith.constant dense<1.0> : !square
  %2 = arith.addf %1, %ones : !square
  return %2 : !square
}

// Each way to write a ReLU, of which two keep a NaN.
// CASE: --entry relus --input 2x1xf32=nan,inf --input 1x2xf32=1,-1
// OUT: 2x2xf32=nan,nan,inf,0
// OUT: 2x2xf32=0,0,inf,0
// OUT: 2x2xf32=nan,nan,inf,0
// OUT: 2x2xf32=0,0,inf,0
func.func @relus(%a: tensor<2x?xf32>, %b: tensor<?x2xf32>) -> (!square, !square, !square, !square) {
  // Four starts, so that there are four products.
  %zeros = arith.constant dense<0.0> : !square
  %ones = arith.constant dense<1.0> : !square
  %twos = arith.constant dense<2.0> : !square
  %threes = arith.constant dense<3.0> : !square
  %p = linalg.matmul ins(%a, %b : tensor<2x?xf32>, tensor<?x2xf32>) outs(%zeros : !square) -> !square
  %q = linalg.matmul ins(%a, %b : tensor<2x?xf32>, tensor<?x2xf32>) outs(%ones : !square) -> !square
  %r = linalg.matmul ins(%a, %b : tensor<2x?xf32>, tensor<?x2xf32>) outs(%twos : !square) -> !square
  %s = linalg.matmul ins(%a, %b : tensor<2x?xf32>, tensor<?x2xf32>) outs(%threes : !square) -> !square
  %0 = arith.maximumf %p, %zeros : !square
  %1 = arith.maxnumf %q, %zeros : !square
  %unordered = arith.cmpf ugt, %r, %zeros : !square
  %2 = arith.select %unordered, %r, %zeros : tensor<2x2xi1>, !square
  %ordered = arith.cmpf ogt, %s, %zeros : !square
  %3 = arith.select %ordered, %s, %zeros : tensor<2x2xi1>, !square
  return %0, %1, %2, %3 : !square, !square, !square, !square
}

// CASE: --entry smooth --input 2x1xf32=nan,inf --input 1x2xf32=1,-1
// OUT: 2x2xf32=nan,nan,inf,nan
// OUT: 2x2xf32=nan,nan,inf,nan
func.func @smooth(%a: tensor<2x?xf32>, %b: tensor<?x2xf32>) -> (!square, !square) {
  %zeros = arith.constant dense<0.0> : !square
  %halves = arith.constant dense<0.5> : !square
  %ones = arith.constant dense<1.0> : !square
  %roots = arith.constant dense<1.41421356> : !square
  %x = linalg.matmul ins(%a, %b : tensor<2x?xf32>, tensor<?x2xf32>) outs(%zeros : !square) -> !square
  %0 = arith.divf %x, %roots : !square
  %1 = math.erf %0 : !square
  %2 = arith.addf %1, %ones : !square
  %3 = arith.mulf %x, %2 : !square
  %gelu = arith.mulf %3, %halves : !square
  %y = linalg.matmul ins(%a, %b : tensor<2x?xf32>, tensor<?x2xf32>) outs(%ones : !square) -> !square
  %4 = arith.negf %y : !square
  %5 = math.exp %4 : !square
  %6 = arith.addf %ones, %5 : !square
  %silu = arith.divf %y, %6 : !square
  return %gelu, %silu : !square, !square
}

!line = tensor<1x1x4x2xf32>

// CASE: --entry rectified --input 1x1x4x1xf32=nan,inf,-inf,2
// OUT: 1x1x4x2xf32=nan,nan,inf,0,0,inf,2,0
// OUT: 1x1x4x2xf32=0,0,inf,0,0,inf,4,0
func.func @rectified(%x: tensor<1x1x4x1xf32>) -> (!line, !line) {
  %filter = arith.constant dense<[[[[1.0, -1.0]]]]> : tensor<1x1x1x2xf32>
  %double = arith.constant dense<[[[[2.0, -2.0]]]]> : tensor<1x1x1x2xf32>
  %zeros = arith.constant dense<0.0> : !line
  %p = linalg.conv_2d_nhwc_hwcf ins(%x, %filter : tensor<1x1x4x1xf32>, tensor<1x1x1x2xf32>) outs(%zeros : !line) -> !line
  %q = linalg.conv_2d_nhwc_hwcf ins(%x, %double : tensor<1x1x4x1xf32>, tensor<1x1x1x2xf32>) outs(%zeros : !line) -> !line
  %0 = arith.maximumf %p, %zeros : !line
  %1 = arith.maxnumf %q, %zeros : !line
  return %0, %1 : !line, !line
}

!pooled = tensor<1x1x3x1xf32>

// CASE: --entry pooled --input 1x1x6x1xf32=nan,1,-inf,-inf,2,inf
// OUT: 1x1x3x1xf32=nan,-inf,inf
// OUT: 1x1x3x1xf32=nan,-inf,inf
func.func @pooled(%x: tensor<1x1x6x1xf32>) -> (!pooled, !pooled) {
  %lowest = arith.constant dense<0xFF800000> : !pooled
  %zeros = arith.constant dense<0.0> : !pooled
  %window = tensor.empty() : tensor<1x2xf32>
  %0 = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
      ins(%x, %window : tensor<1x1x6x1xf32>, tensor<1x2xf32>) outs(%lowest : !pooled) -> !pooled
  %1 = linalg.pooling_nhwc_sum {strides = dense<2> : tensor<2xi64>}
      ins(%x, %window : tensor<1x1x6x1xf32>, tensor<1x2xf32>) outs(%zeros : !pooled) -> !pooled
  return %0, %1 : !pooled, !pooled
}

!pair = tensor<1x1x1x2xf32>

// Shapes far from a network's: a long stride, a wide dilation, a filter as large as the image.
// CASE: --entry unusual --input 1x2x3x1xf32=1,2,3,4,5,6
// OUT: 1x1x1x2xf32=1,-1
// OUT: 1x1x1x2xf32=31,62
// OUT: 1x1x1x2xf32=10.5,10.5
func.func @unusual(%x: tensor<1x2x3x1xf32>) -> (!pair, !pair, !pair) {
  %point = arith.constant dense<[[[[1.0, -1.0]]]]> : tensor<1x1x1x2xf32>
  %ends = arith.constant dense<[[[[1.0, 2.0]], [[10.0, 20.0]]]]> : tensor<1x2x1x2xf32>
  %whole = arith.constant dense<0.5> : tensor<2x3x1x2xf32>
  %zeros = arith.constant dense<0.0> : !pair
  %0 = linalg.conv_2d_nhwc_hwcf {strides = dense<100000> : tensor<2xi64>}
      ins(%x, %point : tensor<1x2x3x1xf32>, tensor<1x1x1x2xf32>) outs(%zeros : !pair) -> !pair
  %1 = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>, dilations = dense<[70000, 2]> : tensor<2xi64>}
      ins(%x, %ends : tensor<1x2x3x1xf32>, tensor<1x2x1x2xf32>) outs(%zeros : !pair) -> !pair
  %2 = linalg.conv_2d_nhwc_hwcf ins(%x, %whole : tensor<1x2x3x1xf32>, tensor<2x3x1x2xf32>) outs(%zeros : !pair) -> !pair
  return %0, %1, %2 : !pair, !pair, !pair
}

!images = tensor<?x?x?x4xf32>

// Each pixel's channels become relu(x0 + x1 + x2 + x3 + [1, 2, 3, -100]).
// CASE: --entry pixels --input 1x1x2x4xf32=1,1,1,1,50,50,0,1
// OUT: 1x1x2x4xf32=5,6,7,0,102,103,104,1
// CASE: --entry pixels --input 2x0x1x4xf32=
// OUT: 2x0x1x4xf32=
func.func @pixels(%x: !images) -> !images {
  %filter = arith.constant dense<1.0> : tensor<1x1x4x4xf32>
  %bias = arith.constant dense<[1.0, 2.0, 3.0, -100.0]> : tensor<4xf32>
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%x : !images) -> !images
  %start = linalg.broadcast ins(%bias : tensor<4xf32>) outs(%x : !images) dimensions = [0, 1, 2]
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %filter : !images, tensor<1x1x4x4xf32>) outs(%start : !images) -> !images
  %1 = arith.maximumf %0, %zeros : !images
  return %1 : !images
}

!rows = tensor<?x8xf32>

// Halves are summed in f32 with their bias, and rounded once. Neither type holds the sum 2049.
// CASE: --entry half_matmuls --input 1x2xf32=2048,1 --input 2x8xf32=1,1,1,1,1,0,0,0,1,1,1,1,3,1,2,3
// OUT: 1x8xf32=2048,2050,1,-2047,2052,1,2,3
// OUT: 1x8xf32=2048,2048,1,-2048,2048,1,2,3
// OUT: 1x8xf32=2049,2049,2049,2049,2051,1,2,3
// OUT: 1x8xf32=2049,2049,2049,2049,2051,1,2,3
// CASE: --entry half_matmuls --input 1x0xf32= --input 0x8xf32=
// OUT: 1x8xf32=0,1,-2048,-4096,0,0,0,0
// OUT: 1x8xf32=0,1,-2048,-4096,0,0,0,0
// OUT: 1x8xf32=0,0,0,0,0,0,0,0
// OUT: 1x8xf32=0,0,0,0,0,0,0,0
func.func @half_matmuls(%a: !matrix, %b: !rows) -> (!rows, !rows, !rows, !rows) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %bias = arith.constant dense<[0.0, 1.0, -2048.0, -4096.0, 0.0, 0.0, 0.0, 0.0]> : tensor<8xf32>
  %n = tensor.dim %a, %c0 : !matrix
  %zeros = tensor.splat %zero[%n] : !rows
  %start = linalg.broadcast ins(%bias : tensor<8xf32>) outs(%zeros : !rows) dimensions = [0]

  %ah = arith.truncf %a : !matrix to tensor<?x?xf16>
  %bh = arith.truncf %b : !rows to tensor<?x8xf16>
  %p = linalg.matmul ins(%ah, %bh : tensor<?x?xf16>, tensor<?x8xf16>) outs(%start : !rows) -> !rows
  %ph = arith.truncf %p : !rows to tensor<?x8xf16>
  %0 = arith.extf %ph : tensor<?x8xf16> to !rows

  %ab = arith.truncf %a : !matrix to tensor<?x?xbf16>
  %bb = arith.truncf %b : !rows to tensor<?x8xbf16>
  %q = linalg.matmul ins(%ab, %bb : tensor<?x?xbf16>, tensor<?x8xbf16>) outs(%start : !rows) -> !rows
  %qb = arith.truncf %q : !rows to tensor<?x8xbf16>
  %1 = arith.extf %qb : tensor<?x8xbf16> to !rows

  %2 = linalg.matmul ins(%ah, %bh : tensor<?x?xf16>, tensor<?x8xf16>) outs(%zeros : !rows) -> !rows
  %3 = linalg.matmul ins(%ab, %bb : tensor<?x?xbf16>, tensor<?x8xbf16>) outs(%zeros : !rows) -> !rows
  return %0, %1, %2, %3 : !rows, !rows, !rows, !rows
}

!wide = tensor<?x?x?x8xf32>

// Each pixel's channels become relu(x0 + ... + x7 + bias), rounded once.
// CASE: --entry half_pixels --input 1x1x2x8xf32=2048,1,0,0,0,0,0,0,nan,0,0,0,0,0,0,0
// OUT: 1x1x2x8xf32=2048,2050,1,0,2052,17,33,49,nan,nan,nan,nan,nan,nan,nan,nan
// OUT: 1x1x2x8xf32=2048,2048,1,0,2048,17,33,49,nan,nan,nan,nan,nan,nan,nan,nan
func.func @half_pixels(%x: !wide) -> (!wide, !wide) {
  %bias = arith.constant dense<[0.0, 1.0, -2048.0, -4096.0, 2.0, -2032.0, -2016.0, -2000.0]> : tensor<8xf32>
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%x : !wide) -> !wide
  %start = linalg.broadcast ins(%bias : tensor<8xf32>) outs(%x : !wide) dimensions = [0, 1, 2]

  %xh = arith.truncf %x : !wide to tensor<?x?x?x8xf16>
  %wh = arith.constant dense<1.0> : tensor<1x1x8x8xf16>
  %p = linalg.conv_2d_nhwc_hwcf ins(%xh, %wh : tensor<?x?x?x8xf16>, tensor<1x1x8x8xf16>) outs(%start : !wide) -> !wide
  %pr = arith.maximumf %p, %zeros : !wide
  %ph = arith.truncf %pr : !wide to tensor<?x?x?x8xf16>
  %0 = arith.extf %ph : tensor<?x?x?x8xf16> to !wide

  %xb = arith.truncf %x : !wide to tensor<?x?x?x8xbf16>
  %wb = arith.constant dense<1.0> : tensor<1x1x8x8xbf16>
  %q = linalg.conv_2d_nhwc_hwcf ins(%xb, %wb : tensor<?x?x?x8xbf16>, tensor<1x1x8x8xbf16>) outs(%start : !wide) -> !wide
  %qr = arith.maximumf %q, %zeros : !wide
  %qb = arith.truncf %qr : !wide to tensor<?x?x?x8xbf16>
  %1 = arith.extf %qb : tensor<?x?x?x8xbf16> to !wide
  return %0, %1 : !wide, !wide
}
