// Entries whose values have names.

func.func @both(%x: tensor<?xf32> {disc_ral.name = "input/x:0"},
                %y: tensor<?xf32> {disc_ral.name = "self"})
    -> (tensor<?xf32> {disc_ral.name = "sum"}, tensor<?xf32> {disc_ral.name = "a*b"},
        index) {
  %c0 = arith.constant 0 : index
  %sum = arith.addf %x, %y : tensor<?xf32>
  %product = arith.mulf %x, %y : tensor<?xf32>
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  return %sum, %product, %size : tensor<?xf32>, tensor<?xf32>, index
}

func.func @square(%x: tensor<2x3xf32>) -> (tensor<2x3xf32> {disc_ral.name = "y"}) {
  %y = arith.mulf %x, %x : tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// Its inputs have the names of a call's options.
func.func @clash(%out: tensor<2xi32>, %stream: tensor<2xi32>) -> tensor<2xi32> {
  %difference = arith.subi %out, %stream : tensor<2xi32>
  return %difference : tensor<2xi32>
}

// Fills `addresses` with the address at which it computes its result.
func.func @where(%addresses: memref<1xi64>) -> memref<4xf32> {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %y = memref.alloc() : memref<4xf32>
  linalg.fill ins(%one : f32) outs(%y : memref<4xf32>)
  %pointer = memref.extract_aligned_pointer_as_index %y : memref<4xf32> -> index
  %address = arith.index_cast %pointer : index to i64
  memref.store %address, %addresses[%c0] : memref<1xi64>
  return %y : memref<4xf32>
}
