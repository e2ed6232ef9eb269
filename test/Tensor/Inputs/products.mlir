// Matmuls, convolutions and poolings, with what is folded into them.

!matrix = tensor<?x?xf32>
!batch = tensor<?x?x?xf32>

// CASE: matmul 7x5xf32 5x70xf32 7x70xf32
// CASE: matmul 1x1xf32 1x1xf32 1x1xf32
// CASE: matmul 13x1xf32 1x64xf32 13x64xf32
// CASE: matmul 16x3xf32 3x17xf32 16x17xf32
// CASE: matmul 335x2xf32 2x17xf32 335x17xf32
// CASE: matmul 3x0xf32 0x2xf32 3x2xf32
// CASE: matmul 0x4xf32 4x2xf32 0x2xf32
func.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix) -> !matrix {
  %0 = linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix) -> !matrix
  return %0 : !matrix
}

// The second operand is transposed, as the keys of an attention are.
// CASE: scores 3x9x20xf32 3x35x20xf32
// CASE: scores 1x1x20xf32 1x4x20xf32
// CASE: scores 2x3x1xf32 2x4x1xf32
func.func @scores(%q: !batch, %k: !batch) -> !batch {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %b = tensor.dim %q, %c0 : !batch
  %m = tensor.dim %q, %c1 : !batch
  %n = tensor.dim %k, %c1 : !batch
  %d = tensor.dim %k, %c2 : !batch
  %shape = tensor.empty(%b, %d, %n) : !batch
  %turned = linalg.transpose ins(%k : !batch) outs(%shape : !batch) permutation = [0, 2, 1]
  %empty = tensor.empty(%b, %m, %n) : !batch
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !batch) -> !batch
  %0 = linalg.batch_matmul ins(%q, %turned : !batch, !batch) outs(%zeros : !batch) -> !batch
  return %0 : !batch
}

!wide = tensor<?x300xf32>

// A scale, a bias and each activation. These weights are too large for the cache.
// CASE: dense 1x230xf32
// CASE: dense 50x230xf32
// CASE: dense 0x230xf32
func.func @dense(%x: tensor<?x230xf32>) -> (!wide, !wide, !wide) {
  %c0 = arith.constant 0 : index
  %weights = arith.constant dense<RANDOM> : tensor<230x300xf32>
  %bias = arith.constant dense<RANDOM> : tensor<300xf32>
  %zero = arith.constant 0.0 : f32
  %half = arith.constant 0.5 : f32
  %one = arith.constant 1.0 : f32
  %root = arith.constant 1.41421356 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x230xf32>
  %empty = tensor.empty(%rows) : !wide
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !wide) -> !wide
  %halves = linalg.fill ins(%half : f32) outs(%empty : !wide) -> !wide
  %ones = linalg.fill ins(%one : f32) outs(%empty : !wide) -> !wide
  %roots = linalg.fill ins(%root : f32) outs(%empty : !wide) -> !wide
  %biases = linalg.broadcast ins(%bias : tensor<300xf32>) outs(%empty : !wide) dimensions = [0]

  %0 = linalg.matmul ins(%x, %weights : tensor<?x230xf32>, tensor<230x300xf32>) outs(%biases : !wide) -> !wide
  %1 = arith.mulf %0, %halves : !wide
  %2 = arith.divf %1, %roots : !wide
  %3 = math.erf %2 : !wide
  %4 = arith.addf %3, %ones : !wide
  %5 = arith.mulf %1, %4 : !wide
  %gelu = arith.mulf %5, %halves : !wide

  %6 = linalg.matmul ins(%x, %weights : tensor<?x230xf32>, tensor<230x300xf32>) outs(%zeros : !wide) -> !wide
  %7 = arith.negf %6 : !wide
  %8 = math.exp %7 : !wide
  %9 = arith.addf %ones, %8 : !wide
  %silu = arith.divf %6, %9 : !wide

  %10 = linalg.matmul ins(%x, %weights : tensor<?x230xf32>, tensor<230x300xf32>) outs(%halves : !wide) -> !wide
  %11 = arith.subf %10, %biases : !wide
  %12 = arith.addf %gelu, %11 : !wide
  %relu = arith.maximumf %12, %zeros : !wide
  return %gelu, %silu, %relu : !wide, !wide, !wide
}

// The rows make two uneven blocks, which prefetch the weights.
// CASE: blocks 123x1200xf32
func.func @blocks(%x: tensor<?x1200xf32>) -> tensor<?x56xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %weights = arith.constant dense<RANDOM> : tensor<1200x56xf32>
  %rows = tensor.dim %x, %c0 : tensor<?x1200xf32>
  %empty = tensor.empty(%rows) : tensor<?x56xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x56xf32>) -> tensor<?x56xf32>
  %0 = linalg.matmul ins(%x, %weights : tensor<?x1200xf32>, tensor<1200x56xf32>) outs(%zeros : tensor<?x56xf32>) -> tensor<?x56xf32>
  return %0 : tensor<?x56xf32>
}

// CASE: others 9x21xf64 21xf64 3x9xi64
func.func @others(%x: tensor<9x21xf64>, %v: tensor<21xf64>, %n: tensor<3x9xi64>) -> (tensor<20x21xf64>, tensor<9xf64>, tensor<3x2xi64>) {
  %left = arith.constant dense<RANDOM> : tensor<20x9xf64>
  %ints = arith.constant dense<RANDOM> : tensor<9x2xi64>
  %a = arith.constant dense<0.0> : tensor<20x21xf64>
  %b = arith.constant dense<1.0> : tensor<9xf64>
  %c = arith.constant dense<0> : tensor<3x2xi64>
  %0 = linalg.matmul ins(%left, %x : tensor<20x9xf64>, tensor<9x21xf64>) outs(%a : tensor<20x21xf64>) -> tensor<20x21xf64>
  %1 = linalg.matvec ins(%x, %v : tensor<9x21xf64>, tensor<21xf64>) outs(%b : tensor<9xf64>) -> tensor<9xf64>
  %2 = linalg.matmul ins(%n, %ints : tensor<3x9xi64>, tensor<9x2xi64>) outs(%c : tensor<3x2xi64>) -> tensor<3x2xi64>
  return %0, %1, %2 : tensor<20x21xf64>, tensor<9xf64>, tensor<3x2xi64>
}

!large = tensor<?x64x21x22xf32>
!small = tensor<?x64x11x11xf32>

// Both sizes of Winograd's patches overhang here.
// CASE: cnn 2x3x45x45xf32
// CASE: cnn 0x3x45x45xf32
func.func @cnn(%x: tensor<?x3x45x45xf32>) -> (!small, tensor<?x64x5x5xf32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %stem = arith.constant dense<RANDOM> : tensor<64x3x3x2xf32>
  %filter = arith.constant dense<RANDOM> : tensor<64x64x3x3xf32>
  %scale = arith.constant dense<RANDOM> : tensor<64xf32>
  %n = tensor.dim %x, %c0 : tensor<?x3x45x45xf32>
  %empty = tensor.empty(%n) : !large
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !large) -> !large
  %scales = linalg.broadcast ins(%scale : tensor<64xf32>) outs(%empty : !large) dimensions = [0, 2, 3]

  %0 = linalg.conv_2d_nchw_fchw {strides = dense<2> : vector<2xi64>, dilations = dense<[2, 1]> : vector<2xi64>}
      ins(%x, %stem : tensor<?x3x45x45xf32>, tensor<64x3x3x2xf32>) outs(%scales : !large) -> !large
  %1 = tensor.pad %0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%a: index, %b: index, %c: index, %d: index):
    tensor.yield %zero : f32
  } : !large to tensor<?x64x23x24xf32>
  %2 = linalg.conv_2d_nchw_fchw ins(%1, %filter : tensor<?x64x23x24xf32>, tensor<64x64x3x3xf32>) outs(%zeros : !large) -> !large
  %3 = arith.mulf %2, %scales : !large
  %4 = arith.addf %3, %0 : !large
  %5 = arith.maximumf %4, %zeros : !large

  %6 = tensor.pad %5 low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%a: index, %b: index, %c: index, %d: index):
    tensor.yield %lowest : f32
  } : !large to tensor<?x64x23x24xf32>
  %window = tensor.empty() : tensor<3x3xf32>
  %less = tensor.empty(%n) : !small
  %lows = linalg.fill ins(%lowest : f32) outs(%less : !small) -> !small
  %7 = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>, dilations = dense<1> : vector<2xi64>}
      ins(%6, %window : tensor<?x64x23x24xf32>, tensor<3x3xf32>) outs(%lows : !small) -> !small

  // Padded on one side only.
  %8 = tensor.pad %7 low[0, 0, 2, 0] high[0, 0, 0, 2] {
  ^bb0(%a: index, %b: index, %c: index, %d: index):
    tensor.yield %zero : f32
  } : !small to tensor<?x64x13x13xf32>
  %9 = linalg.conv_2d_nchw_fchw ins(%8, %filter : tensor<?x64x13x13xf32>, tensor<64x64x3x3xf32>) outs(%7 : !small) -> !small
  %least = tensor.empty(%n) : tensor<?x64x5x5xf32>
  %none = linalg.fill ins(%zero : f32) outs(%least : tensor<?x64x5x5xf32>) -> tensor<?x64x5x5xf32>
  %10 = linalg.pooling_nchw_sum {strides = dense<2> : vector<2xi64>, dilations = dense<1> : vector<2xi64>}
      ins(%9, %window : !small, tensor<3x3xf32>) outs(%none : tensor<?x64x5x5xf32>) -> tensor<?x64x5x5xf32>
  return %9, %10 : !small, tensor<?x64x5x5xf32>
}

// Convolutions that no library is given.
// CASE: grouped 1x2x3x6x6xf32 1x6x7x40xf32 2x9x3xf32 2x3x5xf32
func.func @grouped(%x: tensor<1x2x3x6x6xf32>, %y: tensor<1x6x7x40xf32>, %z: tensor<2x9x3xf32>, %taps: tensor<2x3x5xf32>)
    -> (tensor<1x2x5x4x4xf32>, tensor<1x4x5x40xf32>, tensor<2x8x5xf32>) {
  %groups = arith.constant dense<RANDOM> : tensor<2x5x3x3x3xf32>
  %depths = arith.constant dense<RANDOM> : tensor<3x3x40xf32>
  %a = arith.constant dense<0.0> : tensor<1x2x5x4x4xf32>
  %b = arith.constant dense<0.0> : tensor<1x4x5x40xf32>
  %c = arith.constant dense<0.0> : tensor<2x8x5xf32>
  %0 = linalg.conv_2d_ngchw_gfchw ins(%x, %groups : tensor<1x2x3x6x6xf32>, tensor<2x5x3x3x3xf32>) outs(%a : tensor<1x2x5x4x4xf32>) -> tensor<1x2x5x4x4xf32>
  %1 = linalg.depthwise_conv_2d_nhwc_hwc ins(%y, %depths : tensor<1x6x7x40xf32>, tensor<3x3x40xf32>) outs(%b : tensor<1x4x5x40xf32>) -> tensor<1x4x5x40xf32>
  %2 = linalg.conv_1d_nwc_wcf ins(%z, %taps : tensor<2x9x3xf32>, tensor<2x3x5xf32>) outs(%c : tensor<2x8x5xf32>) -> tensor<2x8x5xf32>
  return %0, %1, %2 : tensor<1x2x5x4x4xf32>, tensor<1x4x5x40xf32>, tensor<2x8x5xf32>
}
