// Entries for the tests of calls from PyTorch.

func.func @saxpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>) {
  linalg.map ins(%x : memref<?xf32>) outs(%y : memref<?xf32>) (%in: f32, %old: f32) {
    %scaled = arith.mulf %a, %in : f32
    %sum = arith.addf %scaled, %old : f32
    linalg.yield %sum : f32
  }
  return
}

func.func @product(%x: tensor<?x?xf32>, %y: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %product = arith.mulf %x, %y : tensor<?x?xf32>
  return %product : tensor<?x?xf32>
}

func.func @square(%x: tensor<4xbf16>) -> tensor<4xbf16> {
  %square = arith.mulf %x, %x : tensor<4xbf16>
  return %square : tensor<4xbf16>
}

// Its results are its argument, twice, and a number.
func.func @aliases(%x: memref<?xi64>, %n: i64) -> (memref<?xi64>, memref<?xi64>, i64) {
  %twice = arith.addi %n, %n : i64
  return %x, %x, %twice : memref<?xi64>, memref<?xi64>, i64
}

func.func @first(%x: memref<?xf32>, %isChecked: i1) -> f32 {
  %c0 = arith.constant 0 : index
  %size = memref.dim %x, %c0 : memref<?xf32>
  %hasOne = arith.cmpi sgt, %size, %c0 : index
  %isFine = arith.andi %hasOne, %isChecked : i1
  cf.assert %isFine, "there is no first element"
  %first = memref.load %x[%c0] : memref<?xf32>
  return %first : f32
}

// The first elements of x, as many as the first one says.
func.func @head(%x: memref<?xi64>) -> memref<?xi64> {
  %c0 = arith.constant 0 : index
  %count = memref.load %x[%c0] : memref<?xi64>
  %size = arith.index_cast %count : i64 to index
  %head = memref.reinterpret_cast %x to offset: [0], sizes: [%size], strides: [1]
      : memref<?xi64> to memref<?xi64>
  return %head : memref<?xi64>
}
