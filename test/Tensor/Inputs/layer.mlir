// A kernel, and then a product.

func.func @main(%x: tensor<?x2xf32>) -> tensor<?x3xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %n = tensor.dim %x, %c0 : tensor<?x2xf32>
  %zeros = tensor.splat %zero[%n] : tensor<?x3xf32>
  %0 = math.exp %x : tensor<?x2xf32>
  %1 = linalg.matmul ins(%0, %w : tensor<?x2xf32>, tensor<2x3xf32>) outs(%zeros : tensor<?x3xf32>) -> tensor<?x3xf32>
  return %1 : tensor<?x3xf32>
}
