// Each schedule that a GPU has for products, at sizes that reach each of its
// variants: large and small tiles, scalars, a depth in parts, and a single row.

#plain = [affine_map<(b, i, j, k) -> (b, i, k)>, affine_map<(b, i, j, k) -> (b, k, j)>, affine_map<(b, i, j, k) -> (b, i, j)>]
#turned = [affine_map<(b, i, j, k) -> (b, k, i)>, affine_map<(b, i, j, k) -> (b, j, k)>, affine_map<(b, i, j, k) -> (b, i, j)>]
#linear = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>]
!floats = tensor<?x?x?xf32>
!halves = tensor<?x?x?xf16>

// CASE: halves 2x72x136xf16 2x136x144xf16 2x72x144xf32
// CASE: halves 128x65x8xf16 128x8x8xf16 128x65x8xf32
// CASE: halves 1x33x1101xf16 1x1101x35xf16 1x33x35xf32
// CASE: halves 2x1x600xf16 2x600x136xf16 2x1x136xf32
// CASE: halves 1x1x77xf16 1x77x131xf16 1x1x131xf32
func.func @halves(%a: !halves, %b: !halves, %c: !floats) -> !floats {
  %0 = linalg.contract indexing_maps = #plain ins(%a, %b : !halves, !halves) outs(%c : !floats) -> !floats
  return %0 : !floats
}

// The widening is an op of its own, and both factors lie the other way.
// CASE: brains 2x40x72xf32 2x24x40xf32 2x72x24xf32
func.func @brains(%x: tensor<2x40x72xf32>, %y: tensor<2x24x40xf32>, %c: tensor<2x72x24xf32>) -> tensor<2x72x24xf32> {
  %0 = arith.truncf %x : tensor<2x40x72xf32> to tensor<2x40x72xbf16>
  %1 = arith.truncf %y : tensor<2x24x40xf32> to tensor<2x24x40xbf16>
  %a = arith.extf %0 : tensor<2x40x72xbf16> to tensor<2x40x72xf32>
  %b = arith.extf %1 : tensor<2x24x40xbf16> to tensor<2x24x40xf32>
  %2 = linalg.contract indexing_maps = #turned ins(%a, %b : tensor<2x40x72xf32>, tensor<2x24x40xf32>)
      outs(%c : tensor<2x72x24xf32>) -> tensor<2x72x24xf32>
  return %2 : tensor<2x72x24xf32>
}

// CASE: bytes 70x160xi8 160x48xi8 ~0
func.func @bytes(%x: tensor<70x160xi8>, %y: tensor<160x48xi8>) -> tensor<70x48xi32> {
  %zeros = arith.constant dense<0> : tensor<70x48xi32>
  %a = arith.extui %x : tensor<70x160xi8> to tensor<70x160xi32>
  %b = arith.extsi %y : tensor<160x48xi8> to tensor<160x48xi32>
  %0 = linalg.matmul ins(%a, %b : tensor<70x160xi32>, tensor<160x48xi32>) outs(%zeros : tensor<70x48xi32>) -> tensor<70x48xi32>
  return %0 : tensor<70x48xi32>
}

// CASE: linear 1x2400xf32 45x2400xf32 1x45xf32
// CASE: linear 1x333xf32 150x333xf32 1x150xf32
// CASE: linear 5x640xf32 32x640xf32 5x32xf32
func.func @linear(%x: tensor<?x?xf32>, %w: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = linalg.contract indexing_maps = #linear ins(%x, %w : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  %1 = math.absf %0 : tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// CASE: few 3x96xf16 ~2e-3
func.func @few(%x: tensor<3x96xf16>) -> tensor<3x64xf16> {
  %w = arith.constant dense<RANDOM> : tensor<96x64xf16>
  %zeros = arith.constant dense<0.0> : tensor<3x64xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<3x96xf16>, tensor<96x64xf16>) outs(%zeros : tensor<3x64xf32>) -> tensor<3x64xf32>
  %1 = arith.truncf %0 : tensor<3x64xf32> to tensor<3x64xf16>
  return %1 : tensor<3x64xf16>
}

// CASE: conv 2x16x11x11xf16 40x16x3x3xf16
func.func @conv(%x: tensor<2x16x11x11xf16>, %w: tensor<40x16x3x3xf16>) -> tensor<2x40x6x6xf32> {
  %zero = arith.constant 0.0 : f16
  %zeros = arith.constant dense<0.0> : tensor<2x40x6x6xf32>
  %padded = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %h: index, %v: index):
    tensor.yield %zero : f16
  } : tensor<2x16x11x11xf16> to tensor<2x16x13x13xf16>
  %0 = linalg.conv_2d_nchw_fchw {strides = dense<2> : vector<2xi64>}
      ins(%padded, %w : tensor<2x16x13x13xf16>, tensor<40x16x3x3xf16>) outs(%zeros : tensor<2x40x6x6xf32>) -> tensor<2x40x6x6xf32>
  return %0 : tensor<2x40x6x6xf32>
}

#scores = [affine_map<(b, i, j, k) -> (b, i, k)>, affine_map<(b, i, j, k) -> (b, j, k)>, affine_map<(b, i, j, k) -> (b, i, j)>]
#all = affine_map<(b, i, j) -> (b, i, j)>

// Query i sees the keys from i - 40 up to i + 10, and those 512 later. So some see
// none in a tile, and some none at all.
func.func private @weigh(%scores: !floats) -> !floats {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %lowest = arith.constant 0xFF800000 : f32
  %zero = arith.constant 0.0 : f32
  %logits = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%scores : !floats) outs(%scores : !floats) {
  ^bb0(%score: f32, %unused: f32):
    %before = arith.constant 40 : index
    %period = arith.constant 512 : index
    %span = arith.constant 50 : index
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %0 = arith.addi %j, %before : index
    %1 = arith.subi %0, %i : index
    %age = arith.remui %1, %period : index
    %seen = arith.cmpi ule, %age, %span : index
    %2 = arith.select %seen, %score, %lowest : f32
    linalg.yield %2 : f32
  } -> !floats
  %b = tensor.dim %scores, %c0 : !floats
  %m = tensor.dim %scores, %c1 : !floats
  %empty = tensor.empty(%b, %m) : tensor<?x?xf32>
  %lows = linalg.fill ins(%lowest : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  %max = linalg.reduce {arith.maximumf} ins(%logits : !floats) outs(%lows : tensor<?x?xf32>) dimensions = [2]
  %maxes = linalg.broadcast ins(%max : tensor<?x?xf32>) outs(%scores : !floats) dimensions = [2]
  %shifted = arith.subf %logits, %maxes : !floats
  %exp = math.exp %shifted : !floats
  %sum = linalg.reduce {arith.addf} ins(%exp : !floats) outs(%zeros : tensor<?x?xf32>) dimensions = [2]
  %sums = linalg.broadcast ins(%sum : tensor<?x?xf32>) outs(%scores : !floats) dimensions = [2]
  %weights = arith.divf %exp, %sums : !floats
  return %weights : !floats
}

func.func private @zeros(%b: index, %m: index, %n: index) -> !floats {
  %zero = arith.constant 0.0 : f32
  %0 = tensor.splat %zero[%b, %m, %n] : !floats
  return %0 : !floats
}

// CASE: attention 2x70x20xf32 2x90x20xf32 2x90x12xf32 2x70x12xf32
// CASE: attention 1x50x71xf32 1x5x71xf32 1x5x67xf32 1x50x67xf32
// CASE: attention 2x3x8xf32 2x790x8xf32 2x790x68xf32 2x3x68xf32
// CASE: attention 1x2x4xf32 1x0x4xf32 1x0x4xf32 1x2x4xf32
func.func @attention(%q: !floats, %k: !floats, %v: !floats, %residual: !floats) -> !floats {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %b = tensor.dim %q, %c0 : !floats
  %m = tensor.dim %q, %c1 : !floats
  %n = tensor.dim %k, %c1 : !floats
  %zeros = call @zeros(%b, %m, %n) : (index, index, index) -> !floats
  %scores = linalg.contract indexing_maps = #scores ins(%q, %k : !floats, !floats) outs(%zeros : !floats) -> !floats
  %weights = call @weigh(%scores) : (!floats) -> !floats
  %0 = linalg.batch_matmul ins(%weights, %v : !floats, !floats) outs(%residual : !floats) -> !floats
  return %0 : !floats
}

// Two heads share each key and value.
// CASE: grouped 4x70x32xf16 2x130x32xf16 ~2e-3
func.func @grouped(%q: tensor<4x?x32xf16>, %kv: tensor<2x?x32xf16>) -> tensor<4x?x32xf32> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %q, %c1 : tensor<4x?x32xf16>
  %n = tensor.dim %kv, %c1 : tensor<2x?x32xf16>
  %empty = tensor.empty(%n) : tensor<2x2x?x32xf16>
  %twice = linalg.broadcast ins(%kv : tensor<2x?x32xf16>) outs(%empty : tensor<2x2x?x32xf16>) dimensions = [1]
  %k = tensor.collapse_shape %twice [[0, 1], [2], [3]] : tensor<2x2x?x32xf16> into tensor<4x?x32xf16>
  %zeros = call @zeros(%c4, %m, %n) : (index, index, index) -> !floats
  %scores = linalg.contract indexing_maps = #scores ins(%q, %k : tensor<4x?x32xf16>, tensor<4x?x32xf16>) outs(%zeros : !floats) -> !floats
  %weights = call @weigh(%scores) : (!floats) -> !floats
  %narrow = arith.truncf %weights : !floats to !halves
  %start = tensor.splat %zero[%m] : tensor<4x?x32xf32>
  %0 = linalg.batch_matmul ins(%narrow, %k : !halves, tensor<4x?x32xf16>) outs(%start : tensor<4x?x32xf32>) -> tensor<4x?x32xf32>
  return %0 : tensor<4x?x32xf32>
}
