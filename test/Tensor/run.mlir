// RUN: disc-opt %s --emit-bytecode -o %t.mlirbc
// RUN: %everywhere %t.mlirbc --entry add --input 2xf32=1,2 --input 2xf32=3,4 | FileCheck %s --check-prefix=ADD
// RUN: not disc-run %s --entry add --input 2xf32=1,2 --input 1xf32=3 2>&1 | FileCheck %s --check-prefix=SIZES
// RUN: %everywhere %t.mlirbc --entry look_up --input 2xi32=2,0 | FileCheck %s --check-prefix=FOUND
// RUN: not disc-run %s --entry look_up --input 2xi32=2,-1 2>&1 | FileCheck %s --check-prefix=BOUNDS
// RUN: %everywhere %t.mlirbc --entry received --input 2xf32=1,2 | FileCheck %s --check-prefix=RECEIVED

// RUN: %everywhere %t.mlirbc --entry mixed --input 2xf32=1,2 | FileCheck %s --check-prefix=MIXED
// RUN: env FOLDS_ARE_WRONG=1 %everywhere %t.mlirbc --entry narrowed --input 2xf32=1,-2 --input index=456 | FileCheck %s --check-prefix=NARROWED

// RUN: %everywhere %t.mlirbc --entry halves --input bf16=1 | FileCheck %s --check-prefix=HALVES
// RUN: %everywhere %t.mlirbc --entry overwritten --input 2xi32=1,2 | FileCheck %s --check-prefix=OVERWRITTEN

// A program without tensors is not touched.
// RUN: disc-opt %source/docs/examples/saxpy.mlir > %t.before
// RUN: disc-opt %source/docs/examples/saxpy.mlir --disc-linalg-to-ral | diff %t.before -

// The input that the sum starts from keeps its values.
// ADD: 2xf32=4,6
// ADD-NEXT: 2xf32=1,2
func.func @add(%a: tensor<?xf32>, %b: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  // SIZES: run.mlir:[[@LINE+1]]:{{.*}} the tensors' sizes do not match
  %0 = linalg.add ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  return %0, %a : tensor<?xf32>, tensor<?xf32>
}

// FOUND: 2xf32=3,1
func.func @look_up(%ids: tensor<2xi32>) -> tensor<2xf32> {
  %table = arith.constant dense_resource<table> : tensor<3xf32>
  %0 = tensor.generate {
  ^bb0(%i: index):
    %id = tensor.extract %ids[%i] : tensor<2xi32>
    %at = arith.index_cast %id : i32 to index
    // BOUNDS: run.mlir:[[@LINE+1]]:{{.*}} an index is out of the tensor's bounds
    %value = tensor.extract %table[%at] : tensor<3xf32>
    tensor.yield %value : f32
  } : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// RECEIVED: 2xf32=-1,-2
func.func @received(%ctx: !disc_ral.context) {
  %c0 = arith.constant 0 : index
  %x = disc_ral.recv_input %ctx[%c0] : tensor<?xf32>
  %y = arith.negf %x : tensor<?xf32>
  disc_ral.send_output %ctx[%c0], %y : tensor<?xf32>
  return
}

// The buffer changes between two ops that are fused.
// MIXED: 2xf32=-1,-4
func.func @mixed(%buffer: memref<2xf32>) -> tensor<2xf32> {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9.0 : f32
  %x = bufferization.to_tensor %buffer restrict : memref<2xf32> to tensor<2xf32>
  %0 = arith.mulf %x, %x : tensor<2xf32>
  memref.store %nine, %buffer[%c0] : memref<2xf32>
  %1 = arith.negf %0 : tensor<2xf32>
  return %1 : tensor<2xf32>
}

// TOSA's lowering canonicalizes the whole function.
// NARROWED: 2xf32=1,2
// NARROWED-NEXT: i64=-56
// NARROWED-NEXT: i64=200
func.func @narrowed(%x: tensor<2xf32>, %n: index) -> (tensor<2xf32>, index, index) {
  %0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
  %1 = arith.index_cast %n : index to i8
  %2 = arith.index_cast %1 : i8 to index
  %3 = arith.index_castui %n : index to i8
  %4 = arith.index_castui %3 : i8 to index
  return %0, %2, %4 : tensor<2xf32>, index, index
}

// Along a row, which a warp shares, and down a column, which one thread takes.
// HALVES: 2xbf16=16384,16384
// HALVES-NEXT: 2xbf16=16384,16384
func.func @halves(%one: bf16) -> (tensor<2xbf16>, tensor<2xbf16>) {
  %zeros = arith.constant dense<0.0> : tensor<2xbf16>
  %wide = tensor.splat %one : tensor<2x16384xbf16>
  %tall = tensor.splat %one : tensor<16384x2xbf16>
  %0 = linalg.reduce { arith.addf } ins(%wide : tensor<2x16384xbf16>) outs(%zeros : tensor<2xbf16>) dimensions = [1]
  %1 = linalg.reduce { arith.addf } ins(%tall : tensor<16384x2xbf16>) outs(%zeros : tensor<2xbf16>) dimensions = [0]
  return %0, %1 : tensor<2xbf16>, tensor<2xbf16>
}

// A view of a tensor, and a kernel that reads it late, keep it from a later insertion.
// OVERWRITTEN: 1x2xi32=7,2
// OVERWRITTEN-NEXT: 2xi32=7,7
// OVERWRITTEN-NEXT: 2xi32=49,4
func.func @overwritten(%x: tensor<2xi32>) -> (tensor<1x2xi32>, tensor<2xi32>, tensor<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %0 = tensor.insert %seven into %x[%c0] : tensor<2xi32>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [1, 2] : tensor<2xi32> into tensor<1x2xi32>
  %2 = tensor.insert %seven into %0[%c1] : tensor<2xi32>
  %3 = arith.muli %0, %0 : tensor<2xi32>
  return %1, %2, %3 : tensor<1x2xi32>, tensor<2xi32>, tensor<2xi32>
}

// RUN: %everywhere %t.mlirbc --entry masked --input 3xi1=1,1,0 | FileCheck %s --check-prefix=MASKED
// MASKED: 3xi1=0,1,1
func.func @masked(%x: tensor<3xi1>) -> tensor<3xi1> {
  %mask = arith.constant dense_resource<mask> : tensor<3xi1>
  %0 = arith.xori %x, %mask : tensor<3xi1>
  return %0 : tensor<3xi1>
}

{-# dialect_resources: { builtin: {
  table: "0x040000000000803F0000004000004040", mask: "0x01000000010001"
} } #-}
