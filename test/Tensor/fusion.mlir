// RUN: disc-opt %s --split-input-file --disc-linalg-to-ral=vendor-libraries=none | FileCheck %s --implicit-check-not="call @{{[mr]}}"

// A softmax is one kernel, and its buffer is the result. It computes each exp once.
// CHECK-LABEL: func.func @softmax(
// CHECK: memref.alloc
// CHECK-NOT: memref.alloc
// CHECK: call @reduce_0
// CHECK-NOT: memref.dealloc
// CHECK: func.func private @reduce_0
// CHECK: gpu.launch
// CHECK: gpu.subgroup_reduce maxnumf
// CHECK: math.exp
// CHECK: gpu.subgroup_reduce add
// CHECK-NOT: math.exp
// CHECK: return
func.func @softmax(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// -----

// The sizes are spelled as an importer spells them. Nothing is left of them, and
// the reshape does not part the two ops.
// CHECK-LABEL: func.func @through_reshape(
// CHECK-NOT: arith.divsi
// CHECK-NOT: arith.select
// CHECK-NOT: cf.assert
// CHECK: call @map_0
// CHECK: func.func private @map_0
// CHECK: math.exp
// CHECK: arith.negf
func.func @through_reshape(%x: tensor<?x?x64xf32>) -> tensor<?x64xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %a = tensor.dim %x, %c0 : tensor<?x?x64xf32>
  %b = tensor.dim %x, %c1 : tensor<?x?x64xf32>
  %negative = arith.cmpi slt, %a, %c0 : index
  %same = arith.select %negative, %c1, %a : index
  %row = arith.muli %b, %c64 : index
  %all = arith.muli %same, %row : index
  %rows = arith.divsi %all, %c64 : index
  %shape = tensor.from_elements %rows, %c64 : tensor<2xindex>
  %0 = math.exp %x : tensor<?x?x64xf32>
  %1 = tensor.reshape %0(%shape) : (tensor<?x?x64xf32>, tensor<2xindex>) -> tensor<?x64xf32>
  %2 = arith.negf %1 : tensor<?x64xf32>
  return %2 : tensor<?x64xf32>
}

// -----

// Equal layers share a kernel, with their activation in it. The transpose is
// folded, and each buffer is freed after its last use.
// CHECK-LABEL: func.func @layers(
// CHECK: %[[FIRST:.*]] = memref.alloc
// CHECK: call @matmul_0
// CHECK: %[[SECOND:.*]] = memref.alloc
// CHECK: call @matmul_0
// CHECK-NEXT: memref.dealloc %[[FIRST]]
// CHECK: memref.alloc
// CHECK: call @matmul_0
// CHECK-NEXT: memref.dealloc %[[SECOND]]
// CHECK: func.func private @matmul_0
// CHECK: math.absf
// CHECK-NOT: func.func
func.func @layers(%x: tensor<9x2xf32>) -> tensor<9x2xf32> {
  %0 = call @layer(%x) : (tensor<9x2xf32>) -> tensor<9x2xf32>
  %1 = call @layer(%0) : (tensor<9x2xf32>) -> tensor<9x2xf32>
  %2 = call @layer(%1) : (tensor<9x2xf32>) -> tensor<9x2xf32>
  return %2 : tensor<9x2xf32>
}

func.func private @layer(%x: tensor<9x2xf32>) -> tensor<9x2xf32> {
  %weights = arith.constant dense_resource<weights> : tensor<2x2xf32>
  %zeros = arith.constant dense<0.0> : tensor<9x2xf32>
  %turned = linalg.transpose ins(%weights : tensor<2x2xf32>) outs(%weights : tensor<2x2xf32>) permutation = [1, 0]
  %0 = linalg.matmul ins(%x, %turned : tensor<9x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<9x2xf32>) -> tensor<9x2xf32>
  %1 = math.absf %0 : tensor<9x2xf32>
  return %1 : tensor<9x2xf32>
}

{-# dialect_resources: { builtin: { weights: "0x040000000000803F000000400000404000008040" } } #-}

// -----

// What is costly is not computed again for each element that it is broadcast to.
// CHECK-LABEL: func.func @broadcast(
// CHECK: call @map_0
// CHECK: call @map_1
func.func @broadcast(%x: tensor<64xf32>, %y: tensor<9x64xf32>) -> tensor<9x64xf32> {
  %0 = math.sin %x : tensor<64xf32>
  %1 = linalg.broadcast ins(%0 : tensor<64xf32>) outs(%y : tensor<9x64xf32>) dimensions = [0]
  %2 = arith.addf %1, %y : tensor<9x64xf32>
  return %2 : tensor<9x64xf32>
}

// -----

// A loop frees the buffer of the step before.
// CHECK-LABEL: func.func @loop(
// CHECK: scf.for
// CHECK: call @map_0
// CHECK: memref.dealloc
// CHECK: scf.yield
func.func @loop(%x: tensor<8xf32>, %n: index) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = scf.for %i = %c0 to %n step %c1 iter_args(%state = %x) -> tensor<8xf32> {
    %1 = math.sin %state : tensor<8xf32>
    scf.yield %1 : tensor<8xf32>
  }
  return %0 : tensor<8xf32>
}

// -----

// An importer's check on a constant is folded with it, so the scale goes into the
// weights.
// CHECK-LABEL: func.func @checked_scale(
// CHECK: call @matmul_0
// CHECK-NOT: cf.assert
// CHECK-NOT: arith.divf
func.func @checked_scale(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %weights = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %spread = arith.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %zeros = arith.constant dense<0.0> : tensor<4x2xf32>
  %scale = linalg.map ins(%spread : tensor<2xf32>) outs(%spread : tensor<2xf32>) (%a: f32, %unused: f32) {
    %0 = arith.cmpf one, %a, %zero : f32
    cf.assert %0, "zero"
    %1 = arith.divf %one, %a : f32
    linalg.yield %1 : f32
  }
  %scales = linalg.broadcast ins(%scale : tensor<2xf32>) outs(%zeros : tensor<4x2xf32>) dimensions = [0]
  %0 = linalg.matmul ins(%x, %weights : tensor<4x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<4x2xf32>) -> tensor<4x2xf32>
  %1 = arith.mulf %0, %scales : tensor<4x2xf32>
  return %1 : tensor<4x2xf32>
}

// -----

// The sizes prove that the window and the slice fit, and the divisor is plain.
// CHECK-LABEL: func.func @proven(
// CHECK-NOT: cf.assert
// CHECK: call @map_0
// CHECK-NOT: cf.assert
// CHECK: call @matmul_0
// CHECK-NOT: cf.assert
func.func @proven(%x: tensor<?x8xi32>, %taps: tensor<3x1xi32>) -> tensor<?x4xi32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  %rows = tensor.dim %x, %c0 : tensor<?x8xi32>
  %0 = tensor.extract_slice %x[0, 1] [%rows, 4] [1, 2] : tensor<?x8xi32> to tensor<?x4xi32>
  %threes = tensor.splat %three[%rows] : tensor<?x4xi32>
  %1 = arith.divsi %0, %threes : tensor<?x4xi32>
  %2 = tensor.pad %0 low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : i32
  } : tensor<?x4xi32> to tensor<?x4xi32>
  %3 = linalg.conv_2d ins(%2, %taps : tensor<?x4xi32>, tensor<3x1xi32>) outs(%1 : tensor<?x4xi32>) -> tensor<?x4xi32>
  return %3 : tensor<?x4xi32>
}
