// The TOSA ops whose folds or lowerings upstream gets wrong, with the values
// that the specification gives.

// DEFINE: %{run} = %everywhere %s
// RUN: %{run} --entry extrema --input 4x2xf32=-inf,-inf,inf,inf,nan,-inf,nan,nan | FileCheck %s --check-prefix=EXTREMA
// RUN: %{run} --entry argmax --input 3x3xf16=-inf,-65504,-inf,nan,-inf,nan,1,2,nan | FileCheck %s --check-prefix=ARGMAX
// RUN: %{run} --entry pools --input 1x1x4x1xf64=-inf,nan,nan,2 | FileCheck %s --check-prefix=POOLS
// RUN: %{run} --entry sums | FileCheck %s --check-prefix=SUMS
// RUN: %{run} --entry casts --input 4xf32=-3,200.5,254.5,1e9 | FileCheck %s --check-prefix=CASTS
// RUN: %{run} --entry constants --input 3xf32=-0,-inf,nan | FileCheck %s --check-prefix=CONSTANTS
// RUN: %{run} --entry integers --input 4xi8=-128,127,5,-5 | FileCheck %s --check-prefix=INTEGERS
// RUN: %{run} --entry resize --input 1x2x1x1xi8=-10,30 --input 1x1x2x1xf32=inf,4 | FileCheck %s --check-prefix=RESIZE
// RUN: %{run} --entry structure --input 1x1x2x1xf32=1,2 --input 3xf32=1,2,3 --input 1xf32=10 | FileCheck %s --check-prefix=STRUCTURE
// RUN: %{run} --entry spread --input 1x2x2x1xf32=inf,1,2,3 --input 2xf32=0,0.5 | FileCheck %s --check-prefix=SPREAD
// RUN: %{run} --entry flow --input 1xi32=2 --input 1xf32=7 | FileCheck %s --check-prefix=FLOW

// EXTREMA: 4x1xf32=-inf,inf,nan,nan
// EXTREMA-NEXT: 4x1xf32=-inf,inf,nan,nan
// EXTREMA-NEXT: 4x1xf32=-inf,inf,-inf,nan
// EXTREMA-NEXT: 1x2xf32=-inf,-inf
func.func @extrema(%x: tensor<?x2xf32>) -> (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>, tensor<1x2xf32>) {
  %0 = tosa.reduce_max %x {axis = 1 : i32} : (tensor<?x2xf32>) -> tensor<?x1xf32>
  %1 = tosa.reduce_min %x {axis = 1 : i32} : (tensor<?x2xf32>) -> tensor<?x1xf32>
  %2 = tosa.reduce_max %x {axis = 1 : i32, nan_mode = IGNORE} : (tensor<?x2xf32>) -> tensor<?x1xf32>
  %3 = tosa.reduce_min %x {axis = 0 : i32, nan_mode = IGNORE} : (tensor<?x2xf32>) -> tensor<1x2xf32>
  return %0, %1, %2, %3 : tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>, tensor<1x2xf32>
}

// ARGMAX: 3xi32=1,0,2
// ARGMAX-NEXT: 3xi32=1,1,1
func.func @argmax(%x: tensor<3x3xf16>) -> (tensor<3xi32>, tensor<3xi32>) {
  %0 = tosa.argmax %x {axis = 1 : i32} : (tensor<3x3xf16>) -> tensor<3xi32>
  %1 = tosa.argmax %x {axis = 1 : i32, nan_mode = IGNORE} : (tensor<3x3xf16>) -> tensor<3xi32>
  return %0, %1 : tensor<3xi32>, tensor<3xi32>
}

// POOLS: 1x1x3x1xf64=-inf,nan,2
// POOLS-NEXT: 1x1x4x1xf64=-inf,-inf,nan,2
func.func @pools(%x: tensor<1x1x?x1xf64>) -> (tensor<1x1x?x1xf64>, tensor<1x1x?x1xf64>) {
  %0 = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, stride = array<i64: 1, 2>, pad = array<i64: 0, 0, 1, 1>}
      : (tensor<1x1x?x1xf64>) -> tensor<1x1x?x1xf64>
  %1 = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 0>, nan_mode = IGNORE}
      : (tensor<1x1x?x1xf64>) -> tensor<1x1x?x1xf64>
  return %0, %1 : tensor<1x1x?x1xf64>, tensor<1x1x?x1xf64>
}

// SUMS: 1x1xf16=6000
func.func @sums() -> tensor<1x1xf16> {
  %ones = "tosa.const"() {values = dense<1.0> : tensor<6000x1xf16>} : () -> tensor<6000x1xf16>
  %0 = tosa.reduce_sum %ones {axis = 0 : i32} : (tensor<6000x1xf16>) -> tensor<1x1xf16>
  return %0 : tensor<1x1xf16>
}

// CASTS: 4xi32=0,200,254,255
// CASTS-NEXT: 4xf32=0,200,254,255
// CASTS-NEXT: 4xf16=-3,200,254,inf
func.func @casts(%x: tensor<4xf32>) -> (tensor<4xi32>, tensor<4xf32>, tensor<4xf16>) {
  %bytes = tosa.cast %x : (tensor<4xf32>) -> tensor<4xui8>
  %0 = tosa.cast %bytes : (tensor<4xui8>) -> tensor<4xi32>
  %1 = tosa.cast %bytes : (tensor<4xui8>) -> tensor<4xf32>
  %brain = tosa.cast %x : (tensor<4xf32>) -> tensor<4xbf16>
  %2 = tosa.cast %brain : (tensor<4xbf16>) -> tensor<4xf16>
  return %0, %1, %2 : tensor<4xi32>, tensor<4xf32>, tensor<4xf16>
}

// CONSTANTS: 3xf32=-0,nan,nan
// CONSTANTS-NEXT: 3xf32=0,-inf,nan
// CONSTANTS-NEXT: 3xi1=1,1,0
// CONSTANTS-NEXT: 3xf16=1,1,1
// CONSTANTS-NEXT: 3xi8=127,127,127
// CONSTANTS-NEXT: 3xi1=1,1,1
func.func @constants(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>, tensor<3xi1>, tensor<3xf16>, tensor<3xi8>, tensor<3xi1>) {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %true = "tosa.const"() {values = dense<true> : tensor<3xi1>} : () -> tensor<3xi1>
  %large = "tosa.const"() {values = dense<256.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %0 = tosa.mul %zero, %x, %shift : (tensor<1xf32>, tensor<3xf32>, tensor<1xi8>) -> tensor<3xf32>
  %1 = tosa.add %x, %zero : (tensor<3xf32>, tensor<1xf32>) -> tensor<3xf32>
  %2 = tosa.equal %x, %x : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
  %3 = tosa.cast %true : (tensor<3xi1>) -> tensor<3xf16>
  %4 = tosa.cast %large : (tensor<3xf32>) -> tensor<3xi8>
  %5 = tosa.cast %large : (tensor<3xf32>) -> tensor<3xi1>
  return %0, %1, %2, %3, %4, %5 : tensor<3xf32>, tensor<3xf32>, tensor<3xi1>, tensor<3xf16>, tensor<3xi8>, tensor<3xi1>
}

// INTEGERS: 4xi8=127,-127,-5,5
// INTEGERS-NEXT: 4xi8=-127,127,5,-5
// INTEGERS-NEXT: 4xi8=-128,1,5,-2
// INTEGERS-NEXT: 4xi8=0,127,5,123
func.func @integers(%x: tensor<4xi8>) -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<4xi8>) {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %counts = "tosa.const"() {values = dense<[0, 7, 0, 1]> : tensor<4xi8>} : () -> tensor<4xi8>
  %mask = "tosa.const"() {values = dense<127> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.negate %x, %zero, %zero : (tensor<4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<4xi8>
  %1 = tosa.negate %0, %zero, %zero : (tensor<4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<4xi8>
  %2 = tosa.arithmetic_right_shift %x, %counts {round = true} : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  %3 = tosa.bitwise_and %x, %mask : (tensor<4xi8>, tensor<1xi8>) -> tensor<4xi8>
  return %0, %1, %2, %3 : tensor<4xi8>, tensor<4xi8>, tensor<4xi8>, tensor<4xi8>
}

// The samples lie at -3/4, -1/4, 1/4, 3/4 and 5/4.
// RESIZE: 1x5x1x1xi32=-40,-40,0,80,120
// RESIZE-NEXT: 1x5x1x1xi8=-10,-10,-10,30,30
// RESIZE-NEXT: 1x1x5x1xf32=inf,inf,inf,inf,4
func.func @resize(%x: tensor<1x2x1x1xi8>, %y: tensor<?x1x?x1xf32>) -> (tensor<1x5x1x1xi32>, tensor<1x5x1x1xi8>, tensor<?x1x?x1xf32>) {
  %down = tosa.const_shape {values = dense<[4, 2, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %above = tosa.const_shape {values = dense<[-3, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %below = tosa.const_shape {values = dense<[1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.resize %x, %down, %above, %below {mode = BILINEAR}
      : (tensor<1x2x1x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x5x1x1xi32>
  %1 = tosa.resize %x, %down, %above, %below {mode = NEAREST_NEIGHBOR}
      : (tensor<1x2x1x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x5x1x1xi8>
  %across = tosa.const_shape {values = dense<[1, 1, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %left = tosa.const_shape {values = dense<[0, -3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %right = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.resize %y, %across, %left, %right {mode = BILINEAR}
      : (tensor<?x1x?x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x1x?x1xf32>
  return %0, %1, %2 : tensor<1x5x1x1xi32>, tensor<1x5x1x1xi8>, tensor<?x1x?x1xf32>
}

// What is lowered in several steps, none of which may count on a fold.
// STRUCTURE: 1x1x5x1xf32=1.5,10.5,102.5,20.5,200.5
// STRUCTURE-NEXT: 3xf32=11,12,13
// STRUCTURE-NEXT: 2x3xf32=13,12,11,13,12,11
func.func @structure(%image: tensor<1x1x2x1xf32>, %x: tensor<?xf32>, %y: tensor<?xf32>) -> (tensor<1x1x5x1xf32>, tensor<?xf32>, tensor<2x?xf32>) {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %bias = "tosa.const"() {values = dense<0.5> : tensor<1xf32>} : () -> tensor<1xf32>
  %filter = "tosa.const"() {values = dense<[[[[1.0], [10.0], [100.0]]]]> : tensor<1x1x3x1xf32>} : () -> tensor<1x1x3x1xf32>
  %0 = tosa.transpose_conv2d %image, %filter, %bias, %zero, %zero {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>}
      : (tensor<1x1x2x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x5x1xf32>
  %yes = "tosa.const"() {values = dense<true> : tensor<i1>} : () -> tensor<i1>
  %1 = tosa.cond_if %yes : tensor<i1> -> tensor<?xf32> {
    %sum = tosa.add %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    tosa.yield %sum : tensor<?xf32>
  } else {
    tosa.yield %x : tensor<?xf32>
  }
  %back = tosa.reverse %1 {axis = 0 : i32} : (tensor<?xf32>) -> tensor<?xf32>
  %twice = tosa.concat %back, %back {axis = 0 : i32} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %shape = tosa.const_shape {values = dense<[2, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.reshape %twice, %shape : (tensor<?xf32>, !tosa.shape<2>) -> tensor<2x?xf32>
  return %0, %1, %2 : tensor<1x1x5x1xf32>, tensor<?xf32>, tensor<2x?xf32>
}

// Along each axis, the taps are 1, 10 and 100. The second channel is negated.
// SPREAD: 1x4x6x2xf32=0,0.5,inf,-inf,inf,-inf,inf,-inf,100,-99.5,1000,-999.5,
// SPREAD-SAME: 0,0.5,inf,-inf,inf,-inf,inf,-inf,1030,-1029.5,10300,-10299.5,
// SPREAD-SAME: 0,0.5,20,-19.5,200,-199.5,2030,-2029.5,300,-299.5,3000,-2999.5,
// SPREAD-SAME: 0,0.5,200,-199.5,2000,-1999.5,20300,-20299.5,3000,-2999.5,30000,-29999.5
func.func @spread(%image: tensor<?x2x?x1xf32>, %bias: tensor<2xf32>) -> tensor<?x4x?x2xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %filter = "tosa.const"() {values = dense<[
      [[[1.0], [10.0], [100.0]], [[10.0], [100.0], [1000.0]], [[100.0], [1000.0], [10000.0]]],
      [[[-1.0], [-10.0], [-100.0]], [[-10.0], [-100.0], [-1000.0]], [[-100.0], [-1000.0], [-10000.0]]]]>
      : tensor<2x3x3x1xf32>} : () -> tensor<2x3x3x1xf32>
  %0 = tosa.transpose_conv2d %image, %filter, %bias, %zero, %zero {acc_type = f32, out_pad = array<i64: -1, 0, 1, 0>, stride = array<i64: 2, 2>}
      : (tensor<?x2x?x1xf32>, tensor<2x3x3x1xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x4x?x2xf32>
  return %0 : tensor<?x4x?x2xf32>
}

// The conditions have rank one, and the loop's tensor outgrows its first type.
// FLOW: 4xf32=7,7,7,7
// FLOW-NEXT: 1xf32=-7
func.func @flow(%start: tensor<1xi32>, %x: tensor<1xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %five = "tosa.const"() {values = dense<5> : tensor<1xi32>} : () -> tensor<1xi32>
  %0:2 = tosa.while_loop (%n = %start, %all = %x) : (tensor<1xi32>, tensor<1xf32>) -> (tensor<1xi32>, tensor<?xf32>) {
    %limit = "tosa.const"() {values = dense<5> : tensor<1xi32>} : () -> tensor<1xi32>
    %more = tosa.greater %limit, %n : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    tosa.yield %more : tensor<1xi1>
  } do {
  ^bb0(%n: tensor<1xi32>, %all: tensor<?xf32>):
    %next = tosa.add %n, %n : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
    %twice = tosa.concat %all, %all {axis = 0 : i32} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    tosa.yield %next, %twice : tensor<1xi32>, tensor<?xf32>
  }
  %short = tosa.greater %five, %0#0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
  %1 = tosa.cond_if %short : tensor<1xi1> -> tensor<?xf32> {
    tosa.yield %0#1 : tensor<?xf32>
  } else {
    %minus = arith.negf %x : tensor<1xf32>
    tosa.yield %minus : tensor<1xf32>
  }
  return %0#1, %1 : tensor<?xf32>, tensor<?xf32>
}
