// The entries that addresses.c calls.

!matrix = tensor<?x?xf32>

func.func @square(%x: !matrix, %unused: !matrix) -> !matrix {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %x, %c0 : !matrix
  %empty = tensor.empty(%n, %n) : !matrix
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !matrix) -> !matrix
  %product = linalg.matmul ins(%x, %x : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  %sum = arith.addf %product, %x : !matrix
  return %sum : !matrix
}

func.func @first(%x: memref<?x?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %value = memref.load %x[%c0, %c0] : memref<?x?xf32>
  return %value : f32
}

func.func @clear(%x: !matrix {bufferization.writable = true}) -> !matrix {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %cleared = tensor.insert %zero into %x[%c0, %c0] : !matrix
  return %cleared : !matrix
}
