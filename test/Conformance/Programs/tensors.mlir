// Kernels that are generated from ops on tensors. On a GPU the cases run again,
// with cuBLAS and cuDNN.
// LIBRARIES: cublas,cudnn

!matrix = tensor<?x?xf32>

// CASE: --entry matmul --input 2x3xf32=1,2,3,4,5,6 --input 3x2xf32=1,0,0,1,2,2 --input 2x2xf32=10,20,30,40
// OUT: 2x2xf32=17,28,46,57
func.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix) -> !matrix {
  %0 = linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix) -> !matrix
  return %0 : !matrix
}

// CASE: --entry dense --input 2x2xf32=1,2,-3,1
// OUT: 2x3xf32=10,11,16,2,0,0
func.func @dense(%x: tensor<2x2xf32>) -> tensor<2x3xf32> {
  %weights = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %bias = arith.constant dense<[1.0, -1.0, 1.0]> : tensor<3xf32>
  %zeros = arith.constant dense<0.0> : tensor<2x3xf32>
  %start = linalg.broadcast ins(%bias : tensor<3xf32>) outs(%zeros : tensor<2x3xf32>) dimensions = [0]
  %0 = linalg.matmul ins(%x, %weights : tensor<2x2xf32>, tensor<2x3xf32>) outs(%start : tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = arith.maximumf %0, %zeros : tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CASE: --entry batch --input 2x1x2xf32=1,2,3,4 --input 2x2x2xf32=1,0,1,1,2,0,0,2
// OUT: 2x1x2xf32=1,3,6,8
func.func @batch(%q: tensor<2x1x2xf32>, %k: tensor<2x2x2xf32>) -> tensor<2x1x2xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x1x2xf32>
  %turned = linalg.transpose ins(%k : tensor<2x2x2xf32>) outs(%k : tensor<2x2x2xf32>) permutation = [0, 2, 1]
  %0 = linalg.batch_matmul ins(%q, %turned : tensor<2x1x2xf32>, tensor<2x2x2xf32>) outs(%zeros : tensor<2x1x2xf32>) -> tensor<2x1x2xf32>
  return %0 : tensor<2x1x2xf32>
}

!image = tensor<1x2x2x2xf32>
!pixel = tensor<1x2x1x1xf32>

// CASE: --entry image --input 1x1x3x3xf32=1,2,3,4,5,6,7,8,9
// OUT: 1x2x2x2xf32=11,14,20,23,-2,-2,-2,-2
// OUT: 1x2x1x1xf32=23,-2
// OUT: 1x2x1x1xf32=68,-8
func.func @image(%x: tensor<1x1x3x3xf32>) -> (!image, !pixel, !pixel) {
  %filter = arith.constant dense<[[[[1.0, 0.0], [0.0, 2.0]]], [[[0.0, 1.0], [-1.0, 0.0]]]]> : tensor<2x1x2x2xf32>
  %zeros = arith.constant dense<0.0> : !image
  %lowest = arith.constant dense<0xFF800000> : !pixel
  %none = arith.constant dense<0.0> : !pixel
  %window = tensor.empty() : tensor<2x2xf32>
  %0 = linalg.conv_2d_nchw_fchw ins(%x, %filter : tensor<1x1x3x3xf32>, tensor<2x1x2x2xf32>) outs(%zeros : !image) -> !image
  %1 = linalg.pooling_nchw_max ins(%0, %window : !image, tensor<2x2xf32>) outs(%lowest : !pixel) -> !pixel
  %2 = linalg.pooling_nchw_sum ins(%0, %window : !image, tensor<2x2xf32>) outs(%none : !pixel) -> !pixel
  return %0, %1, %2 : !image, !pixel, !pixel
}

// CASE: --entry softmax --input 2x4xf32=3,3,3,3,-200,5,5,-200
// OUT: 2x4xf32=0.25,0.25,0.25,0.25,0,0.5,0.5,0
func.func @softmax(%x: !matrix) -> !matrix {
  %0 = linalg.softmax dimension(1) ins(%x : !matrix) outs(%x : !matrix) -> !matrix
  return %0 : !matrix
}
