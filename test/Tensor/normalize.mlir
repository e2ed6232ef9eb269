// RUN: disc-opt %s --disc-tensor-normalize | FileCheck %s
// RUN: disc-opt %s --disc-tensor-normalize --canonicalize | FileCheck %s --check-prefix=SHIFTED

// CHECK-LABEL: func.func @generic(
// CHECK-COUNT-3: linalg.generic
// CHECK-NOT: tosa
func.func @generic(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %0 = tosa.abs %x : (tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = math.exp %0 : tensor<4x4xf32>
  %2 = linalg.matmul ins(%1, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %2 : tensor<4x4xf32>
}

// CHECK-LABEL: func.func @index(
// CHECK: cf.assert {{.*}} "an index is out of the tensor's bounds"
// CHECK-NEXT: tensor.extract
func.func @index(%x: tensor<?xf32>, %i: index) -> f32 {
  %0 = tensor.extract %x[%i] : tensor<?xf32>
  return %0 : f32
}

// The result's type knows a size that the values' does not.
// CHECK-LABEL: func.func @gather(
// CHECK: tensor.empty() : tensor<2x4x1xf32>
func.func @gather(%x: tensor<?x?x1xf32>, %i: tensor<2x4xi32>) -> tensor<2x4x1xf32> {
  %0 = tosa.gather %x, %i : (tensor<?x?x1xf32>, tensor<2x4xi32>) -> tensor<2x4x1xf32>
  return %0 : tensor<2x4x1xf32>
}

// CHECK-LABEL: func.func @long_concat(
// CHECK: tensor.concat {{.*}} -> tensor<8xf32>
// CHECK: tensor.concat {{.*}} -> tensor<17xf32>
!one = tensor<1xf32>
func.func @long_concat(%x: !one) -> tensor<17xf32> {
  %0 = tensor.concat dim(0) %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x
      : (!one, !one, !one, !one, !one, !one, !one, !one, !one, !one, !one, !one, !one, !one, !one, !one, !one)
      -> tensor<17xf32>
  return %0 : tensor<17xf32>
}

// A pad that keeps its shape may still move the elements.
// SHIFTED-LABEL: func.func @shifted(
// SHIFTED: tensor.pad
func.func @shifted(%x: tensor<4xf32>, %low: index, %high: index, %value: f32) -> tensor<4xf32> {
  %0 = tensor.pad %x low[%low] high[%high] {
  ^bb0(%i: index):
    tensor.yield %value : f32
  } : tensor<4xf32> to tensor<?xf32>
  %1 = tensor.cast %0 : tensor<?xf32> to tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @memrefs(
// CHECK-NEXT: linalg.copy
func.func @memrefs(%x: memref<4xf32>, %y: memref<4xf32>) {
  linalg.copy ins(%x : memref<4xf32>) outs(%y : memref<4xf32>)
  return
}

// CHECK-LABEL: func.func @scalar_in_f64(
// CHECK: %[[WIDE:.*]] = arith.sitofp %arg1 : i64 to f64
// CHECK: %[[ROOT:.*]] = math.sqrt %[[WIDE]] : f64
// CHECK: %[[SCALE:.*]] = arith.truncf %[[ROOT]] : f64 to f32
// CHECK-NOT: f64
// CHECK: arith.mulf %{{.*}}, %[[SCALE]] : f32
func.func @scalar_in_f64(%x: tensor<4xf32>, %n: i64) -> tensor<4xf32> {
  %wide = arith.sitofp %n : i64 to f64
  %empty = tensor.empty() : tensor<4xf64>
  %filled = linalg.fill ins(%wide : f64) outs(%empty : tensor<4xf64>) -> tensor<4xf64>
  %roots = math.sqrt %filled : tensor<4xf64>
  %0 = linalg.map ins(%x, %roots : tensor<4xf32>, tensor<4xf64>) outs(%x : tensor<4xf32>)
    (%a: f32, %root: f64, %old: f32) {
      %scale = arith.truncf %root : f64 to f32
      %product = arith.mulf %a, %scale : f32
      linalg.yield %product : f32
    }
  return %0 : tensor<4xf32>
}
