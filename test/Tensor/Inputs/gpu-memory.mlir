// Each schedule that a GPU has for maps and reductions, at sizes that reach each of
// its variants: with and without vectors, and with one part of a sum or several.

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>
#parallel = ["parallel", "parallel"]
!matrix = tensor<?x?xf32>
!vector = tensor<?xf32>
!halves = tensor<?x?xf16>

// CASE: flat 3x700xf16 3x700xf16
// CASE: flat 7x293xf16 7x293xf16
// CASE: flat 1x3xf16 1x3xf16
func.func @flat(%a: !halves, %b: !halves) -> !halves {
  %0 = arith.mulf %a, %b : !halves
  return %0 : !halves
}

// CASE: bias 9x24xf32 24xf32
// CASE: bias 1100x128xf32 128xf32
// CASE: bias 901x99xf32 99xf32
// CASE: bias 3x0xf32 0xf32
func.func @bias(%x: !matrix, %bias: !vector) -> !matrix {
  %all = linalg.broadcast ins(%bias : !vector) outs(%x : !matrix) dimensions = [0]
  %0 = arith.addf %x, %all : !matrix
  return %0 : !matrix
}

// One input is read with the grain, and one against it.
// CASE: transpose 72x132xf32 132x72xf32
// CASE: transpose 67x131xf32 131x67xf32
// CASE: transpose 1x5xf32 5x1xf32
func.func @transpose(%a: !matrix, %b: !matrix) -> !matrix {
  %turned = linalg.transpose ins(%a : !matrix) outs(%b : !matrix) permutation = [1, 0]
  %0 = arith.subf %turned, %b : !matrix
  return %0 : !matrix
}

// CASE: channels 2x3x701xf16 2x701x6xi8
// CASE: channels 1x3x8xf16 1x8x6xi8
func.func @channels(%x: tensor<?x3x?xf16>, %y: tensor<?x?x6xi8>) -> (tensor<?x?x3xf16>, tensor<?x6x?xi8>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?x3x?xf16>
  %pixels = tensor.dim %x, %c2 : tensor<?x3x?xf16>
  %last = tensor.empty(%n, %pixels) : tensor<?x?x3xf16>
  %first = tensor.empty(%n, %pixels) : tensor<?x6x?xi8>
  %0 = linalg.transpose ins(%x : tensor<?x3x?xf16>) outs(%last : tensor<?x?x3xf16>) permutation = [0, 2, 1]
  %1 = linalg.transpose ins(%y : tensor<?x?x6xi8>) outs(%first : tensor<?x6x?xi8>) permutation = [0, 2, 1]
  return %0, %1 : tensor<?x?x3xf16>, tensor<?x6x?xi8>
}

// CASE: sums 70x36xf32 70xf32 36xf32 ~1e-4
// CASE: sums 3x20004xf32 3xf32 20004xf32 ~1e-4
// CASE: sums 2x17001xf32 2xf32 17001xf32 ~1e-4
// CASE: sums 700x131xf32 700xf32 131xf32 ~1e-4
// CASE: sums 9000x4xf32 9000xf32 4xf32 ~1e-4
// CASE: sums 5x0xf32 5xf32 0xf32
func.func @sums(%x: !matrix, %left: !vector, %top: !vector) -> (!vector, !vector, tensor<f32>) {
  %rows = linalg.reduce {arith.addf} ins(%x : !matrix) outs(%left : !vector) dimensions = [1]
  %scaled = arith.mulf %rows, %left : !vector
  %columns = linalg.reduce {arith.addf} ins(%x : !matrix) outs(%top : !vector) dimensions = [0]
  %start = arith.constant dense<-0.5> : tensor<f32>
  %most = linalg.reduce {arith.maximumf} ins(%x : !matrix) outs(%start : tensor<f32>) dimensions = [0, 1]
  return %scaled, %columns, %most : !vector, !vector, tensor<f32>
}

func.func private @normalize(%x: !matrix, %scale: !vector) -> !matrix {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : !matrix
  %empty = tensor.empty(%rows) : !vector
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !vector) -> !vector
  %exp = math.exp %x : !matrix
  %sum = linalg.reduce {arith.addf} ins(%exp : !matrix) outs(%zeros : !vector) dimensions = [1]
  %sums = linalg.broadcast ins(%sum : !vector) outs(%x : !matrix) dimensions = [1]
  %share = arith.divf %exp, %sums : !matrix
  %most = linalg.reduce {arith.maximumf} ins(%share : !matrix) outs(%zeros : !vector) dimensions = [1]
  %out = linalg.generic {indexing_maps = [#all, #row, #column, #all], iterator_types = #parallel}
      ins(%share, %most, %scale : !matrix, !vector, !vector) outs(%x : !matrix) {
  ^bb0(%a: f32, %b: f32, %c: f32, %unused: f32):
    %0 = arith.divf %a, %b : f32
    %1 = arith.mulf %0, %c : f32
    linalg.yield %1 : f32
  } -> !matrix
  return %out : !matrix
}

// The last rows are too long to stay on chip.
// CASE: rows 70x20xf32 20xf32
// CASE: rows 9x1301xf32 1301xf32
// CASE: rows 1x1xf32 1xf32
// CASE: rows 3x16000xf32 16000xf32
// CASE: rows 2x17001xf32 17001xf32
func.func @rows(%x: !matrix, %scale: !vector) -> !matrix {
  %0 = call @normalize(%x, %scale) : (!matrix, !vector) -> !matrix
  return %0 : !matrix
}

// A row of a table is gathered, and each group takes several rows.
// CASE: gathered 4x2060xf32 321xi64 2060xf32
func.func @gathered(%table: tensor<4x2060xf32>, %ids: tensor<?xi64>, %scale: tensor<2060xf32>) -> tensor<?x2060xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %ids, %c0 : tensor<?xi64>
  %empty = tensor.empty(%n) : tensor<?x2060xf32>
  %x = linalg.generic {indexing_maps = [#row, #all], iterator_types = #parallel}
      ins(%ids : tensor<?xi64>) outs(%empty : tensor<?x2060xf32>) {
  ^bb0(%id: i64, %unused: f32):
    %i = arith.index_cast %id : i64 to index
    %j = linalg.index 1 : index
    %0 = tensor.extract %table[%i, %j] : tensor<4x2060xf32>
    linalg.yield %0 : f32
  } -> tensor<?x2060xf32>
  %column = tensor.empty(%n) : !vector
  %zeros = linalg.fill ins(%zero : f32) outs(%column : !vector) -> !vector
  %squares = arith.mulf %x, %x : tensor<?x2060xf32>
  %sum = linalg.reduce {arith.addf} ins(%squares : tensor<?x2060xf32>) outs(%zeros : !vector) dimensions = [1]
  %out = linalg.generic {indexing_maps = [#all, #row, #column, #all], iterator_types = #parallel}
      ins(%x, %sum, %scale : tensor<?x2060xf32>, !vector, tensor<2060xf32>) outs(%empty : tensor<?x2060xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %unused: f32):
    %0 = arith.divf %a, %b : f32
    %1 = arith.mulf %0, %c : f32
    linalg.yield %1 : f32
  } -> tensor<?x2060xf32>
  return %out : tensor<?x2060xf32>
}

// A row that spans two dimensions, as in a group norm.
// CASE: planes 5x7x19xf32
func.func @planes(%x: tensor<5x7x19xf32>) -> tensor<5x7x19xf32> {
  %zeros = arith.constant dense<0.0> : tensor<5xf32>
  %sum = linalg.reduce {arith.addf} ins(%x : tensor<5x7x19xf32>) outs(%zeros : tensor<5xf32>) dimensions = [1, 2]
  %sums = linalg.broadcast ins(%sum : tensor<5xf32>) outs(%x : tensor<5x7x19xf32>) dimensions = [1, 2]
  %0 = arith.subf %x, %sums : tensor<5x7x19xf32>
  return %0 : tensor<5x7x19xf32>
}

// Vectors pass through a concatenation and a pad, as in a rotary embedding.
// CASE: rotate 9x64xf16
func.func @rotate(%x: tensor<?x64xf16>) -> tensor<?x80xf16> {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f16
  %n = tensor.dim %x, %c0 : tensor<?x64xf16>
  %low = tensor.extract_slice %x[0, 0] [%n, 24] [1, 1] : tensor<?x64xf16> to tensor<?x24xf16>
  %high = tensor.extract_slice %x[0, 24] [%n, 40] [1, 1] : tensor<?x64xf16> to tensor<?x40xf16>
  %negative = arith.negf %high : tensor<?x40xf16>
  %both = tensor.concat dim(1) %negative, %low : (tensor<?x40xf16>, tensor<?x24xf16>) -> tensor<?x64xf16>
  %0 = tensor.pad %both low[1, 8] high[2, 8] {
  ^bb0(%i: index, %j: index):
    tensor.yield %one : f16
  } : tensor<?x64xf16> to tensor<?x80xf16>
  return %0 : tensor<?x80xf16>
}

// A warp takes several short rows, and three warps a long one.
// CASE: widths 300x10xf32 3x2500xf32
func.func @widths(%x: tensor<300x10xf32>, %y: tensor<3x2500xf32>) -> (tensor<300xf32>, !matrix, !matrix) {
  %zeros = arith.constant dense<0.0> : tensor<300xf32>
  %0 = linalg.reduce {arith.addf} ins(%x : tensor<300x10xf32>) outs(%zeros : tensor<300xf32>) dimensions = [1]
  %short = tensor.cast %x : tensor<300x10xf32> to !matrix
  %long = tensor.cast %y : tensor<3x2500xf32> to !matrix
  %few = arith.constant dense<RANDOM> : tensor<10xf32>
  %many = arith.constant dense<RANDOM> : tensor<2500xf32>
  %a = tensor.cast %few : tensor<10xf32> to !vector
  %b = tensor.cast %many : tensor<2500xf32> to !vector
  %1 = call @normalize(%short, %a) : (!matrix, !vector) -> !matrix
  %2 = call @normalize(%long, %b) : (!matrix, !vector) -> !matrix
  return %0, %1, %2 : tensor<300xf32>, !matrix, !matrix
}
