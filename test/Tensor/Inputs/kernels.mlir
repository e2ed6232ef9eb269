// Elementwise ops, reductions and the ops that move elements.

#all2 = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>
!matrix = tensor<?x?xf32>
!vector = tensor<?xf32>

// CASE: softmax 3x5xf32
// CASE: softmax 5x64xf32
// CASE: softmax 2x2100xf32
// CASE: softmax 0x7xf32
// CASE: softmax 2x0xf32
func.func @softmax(%x: !matrix) -> (!matrix, !vector) {
  %c0 = arith.constant 0 : index
  %lowest = arith.constant 0xFF800000 : f32
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : !matrix
  %empty = tensor.empty(%rows) : !vector
  %lows = linalg.fill ins(%lowest : f32) outs(%empty : !vector) -> !vector
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !vector) -> !vector
  %max = linalg.reduce {arith.maximumf} ins(%x : !matrix) outs(%lows : !vector) dimensions = [1]
  %maxes = linalg.broadcast ins(%max : !vector) outs(%x : !matrix) dimensions = [1]
  %shifted = arith.subf %x, %maxes : !matrix
  %exp = math.exp %shifted : !matrix
  %sum = linalg.reduce {arith.addf} ins(%exp : !matrix) outs(%zeros : !vector) dimensions = [1]
  %sums = linalg.broadcast ins(%sum : !vector) outs(%exp : !matrix) dimensions = [1]
  %out = arith.divf %exp, %sums : !matrix
  %again = linalg.reduce {arith.addf} ins(%out : !matrix) outs(%zeros : !vector) dimensions = [1]
  return %out, %again : !matrix, !vector
}

// The second sum needs the first, and both need what waits in the result's row.
// CASE: stash 3x70xf32
func.func @stash(%x: !matrix) -> !matrix {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : !matrix
  %empty = tensor.empty(%rows) : !vector
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !vector) -> !vector
  %exp = math.exp %x : !matrix
  %sum = linalg.reduce {arith.addf} ins(%exp : !matrix) outs(%zeros : !vector) dimensions = [1]
  %sums = linalg.broadcast ins(%sum : !vector) outs(%x : !matrix) dimensions = [1]
  %shifted = arith.addf %x, %sums : !matrix
  %both = arith.mulf %exp, %shifted : !matrix
  %total = linalg.reduce {arith.addf} ins(%both : !matrix) outs(%zeros : !vector) dimensions = [1]
  %out = linalg.generic {indexing_maps = [#all2, #row, #all2], iterator_types = ["parallel", "parallel"]}
      ins(%exp, %total : !matrix, !vector) outs(%x : !matrix) {
  ^bb0(%a: f32, %b: f32, %unused: f32):
    %0 = arith.divf %a, %b : f32
    linalg.yield %0 : f32
  } -> !matrix
  return %out : !matrix
}

// CASE: erf 14xf32=-inf,-1e30,-5,-3.9,-3,-2,-1,-0.1,0,0.5,1.5,2.5,4.2,inf
func.func @erf(%x: !vector) -> !vector {
  %0 = math.erf %x : !vector
  return %0 : !vector
}

// Down the columns, onto initial values, and over everything.
// CASE: sums 37x70xf32 70xf32 f32=2
// CASE: sums 1x4500xf32 4500xf32 f32=2
// CASE: sums 0x3xf32 3xf32 f32=2
func.func @sums(%x: !matrix, %initial: !vector, %start: f32) -> (!vector, f32) {
  %columns = linalg.reduce {arith.addf} ins(%x : !matrix) outs(%initial : !vector) dimensions = [0]
  %tanh = math.tanh %columns : !vector
  %one = tensor.from_elements %start : tensor<f32>
  %squares = arith.mulf %x, %x : !matrix
  %total = linalg.reduce {arith.addf} ins(%squares : !matrix) outs(%one : tensor<f32>) dimensions = [0, 1]
  %scalar = tensor.extract %total[] : tensor<f32>
  return %tanh, %scalar : !vector, f32
}

// CASE: argmax 6x45xf32
func.func @argmax(%x: tensor<6x?xf32>) -> (tensor<6xf32>, tensor<6xi64>, tensor<6xi1>) {
  %lows = arith.constant dense<-9.0> : tensor<6xf32>
  %zeros = arith.constant dense<0> : tensor<6xi64>
  %trues = arith.constant dense<true> : tensor<6xi1>
  %max, %place = linalg.generic {indexing_maps = [#all2, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<6x?xf32>) outs(%lows, %zeros : tensor<6xf32>, tensor<6xi64>) {
  ^bb0(%value: f32, %best: f32, %at: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %better = arith.cmpf ogt, %value, %best : f32
    %0 = arith.select %better, %value, %best : f32
    %1 = arith.select %better, %here, %at : i64
    linalg.yield %0, %1 : f32, i64
  } -> (tensor<6xf32>, tensor<6xi64>)
  %all = linalg.generic {indexing_maps = [#all2, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<6x?xf32>) outs(%trues : tensor<6xi1>) {
  ^bb0(%value: f32, %so_far: i1):
    %limit = arith.constant 0.96 : f32
    %0 = arith.cmpf olt, %value, %limit : f32
    %1 = arith.andi %0, %so_far : i1
    linalg.yield %1 : i1
  } -> tensor<6xi1>
  return %max, %place, %all : tensor<6xf32>, tensor<6xi64>, tensor<6xi1>
}

// CASE: rearrange 2x3x40xf32 index=1
// CASE: rearrange 1x1x40xf32 index=0
func.func @rearrange(%x: tensor<?x?x40xf32>, %low: index) -> (tensor<?x?xf32>, tensor<?x?x5xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = tensor.dim %x, %c0 : tensor<?x?x40xf32>
  %b = tensor.dim %x, %c1 : tensor<?x?x40xf32>
  %erf = math.erf %x : tensor<?x?x40xf32>
  %split = tensor.expand_shape %erf [[0], [1], [2, 3]] output_shape [%a, %b, 5, 8] : tensor<?x?x40xf32> into tensor<?x?x5x8xf32>
  %empty = tensor.empty(%a, %b) : tensor<?x8x?x5xf32>
  %turned = linalg.transpose ins(%split : tensor<?x?x5x8xf32>) outs(%empty : tensor<?x8x?x5xf32>) permutation = [0, 3, 1, 2]
  %joined = tensor.collapse_shape %turned [[0, 1], [2, 3]] : tensor<?x8x?x5xf32> into !matrix
  %padded = tensor.pad %joined low[%low, 2] high[1, %low] {
  ^bb0(%i: index, %j: index):
    %0 = arith.index_cast %j : index to i64
    %1 = arith.sitofp %0 : i64 to f32
    tensor.yield %1 : f32
  } : !matrix to !matrix
  %front = tensor.extract_slice %x[0, 0, 1] [%a, %b, 2] [1, 1, 7] : tensor<?x?x40xf32> to tensor<?x?x2xf32>
  %back = tensor.extract_slice %erf[0, 0, 37] [%a, %b, 3] [1, 1, 1] : tensor<?x?x40xf32> to tensor<?x?x3xf32>
  %both = tensor.concat dim(2) %back, %front : (tensor<?x?x3xf32>, tensor<?x?x2xf32>) -> tensor<?x?x5xf32>
  return %padded, %both : !matrix, tensor<?x?x5xf32>
}

// The table is folded, and so is the transposed constant.
// CASE: gather 9xi64
func.func @gather(%ids: tensor<?xi64>) -> tensor<?x33xf32> {
  %c0 = arith.constant 0 : index
  %raw = arith.constant dense<RANDOM> : tensor<33x4xf32>
  %shape = tensor.empty() : tensor<4x33xf32>
  %turned = linalg.transpose ins(%raw : tensor<33x4xf32>) outs(%shape : tensor<4x33xf32>) permutation = [1, 0]
  %abs = math.absf %turned : tensor<4x33xf32>
  %table = math.rsqrt %abs : tensor<4x33xf32>
  %count = tensor.dim %ids, %c0 : tensor<?xi64>
  %empty = tensor.empty(%count) : tensor<?x33xf32>
  %rows = linalg.generic {indexing_maps = [#row, #all2], iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<?xi64>) outs(%empty : tensor<?x33xf32>) {
  ^bb0(%id: i64, %unused: f32):
    %i = arith.index_cast %id : i64 to index
    %j = linalg.index 1 : index
    %0 = tensor.extract %table[%i, %j] : tensor<4x33xf32>
    linalg.yield %0 : f32
  } -> tensor<?x33xf32>
  return %rows : tensor<?x33xf32>
}

// Upstream bufferizes the loop, the branch and the insertion.
// CASE: iterate 4x35xf32 index=5
// CASE: iterate 4x35xf32 index=0
func.func @iterate(%x: tensor<4x?xf32>, %steps: index) -> (tensor<4x?xf32>, tensor<4x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %width = tensor.dim %x, %c1 : tensor<4x?xf32>
  %start = func.call @square(%x) : (tensor<4x?xf32>) -> tensor<4x?xf32>
  %end = scf.for %i = %c0 to %steps step %c1 iter_args(%state = %start) -> tensor<4x?xf32> {
    %row = arith.andi %i, %c3 : index
    %old = tensor.extract_slice %state[%row, 0] [1, %width] [1, 1] : tensor<4x?xf32> to !vector
    %new = math.cos %old : !vector
    %next = tensor.insert_slice %new into %state[%row, 0] [1, %width] [1, 1] : !vector into tensor<4x?xf32>
    %early = arith.cmpi ult, %i, %c3 : index
    %chosen = scf.if %early -> tensor<4x?xf32> {
      %sum = arith.addf %next, %start : tensor<4x?xf32>
      scf.yield %sum : tensor<4x?xf32>
    } else {
      scf.yield %next : tensor<4x?xf32>
    }
    scf.yield %chosen : tensor<4x?xf32>
  }
  %after = arith.subf %end, %start : tensor<4x?xf32>
  return %after, %start : tensor<4x?xf32>, tensor<4x?xf32>
}

func.func private @square(%x: tensor<4x?xf32>) -> tensor<4x?xf32> {
  %0 = arith.mulf %x, %x : tensor<4x?xf32>
  return %0 : tensor<4x?xf32>
}

// CASE: tosa 2x6x6x3xf32 1x1x1x8xf32
func.func @tosa(%x: tensor<?x6x6x3xf32>, %shift: tensor<1x1x1x8xf32>) -> tensor<?x3x3x1xf32> {
  %filter = "tosa.const"() {values = dense<RANDOM> : tensor<8x3x3x3xf32>} : () -> tensor<8x3x3x3xf32>
  %bias = "tosa.const"() {values = dense<RANDOM> : tensor<8xf32>} : () -> tensor<8xf32>
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = tosa.conv2d %x, %filter, %bias, %zero, %zero {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (tensor<?x6x6x3xf32>, tensor<8x3x3x3xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x6x6x8xf32>
  %1 = tosa.add %0, %shift : (tensor<?x6x6x8xf32>, tensor<1x1x1x8xf32>) -> tensor<?x6x6x8xf32>
  %2 = tosa.sigmoid %1 : (tensor<?x6x6x8xf32>) -> tensor<?x6x6x8xf32>
  %3 = tosa.max_pool2d %2 {kernel = array<i64: 2, 2>, stride = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>} : (tensor<?x6x6x8xf32>) -> tensor<?x3x3x8xf32>
  %4 = tosa.reduce_sum %3 {axis = 3 : i32} : (tensor<?x3x3x8xf32>) -> tensor<?x3x3x1xf32>
  return %4 : tensor<?x3x3x1xf32>
}
