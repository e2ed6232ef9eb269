// RUN: disc-opt %s --disc-check-linalg | FileCheck %s --implicit-check-not=cf.assert

// CHECK-LABEL: func.func @sizes(
// CHECK: cf.assert {{.*}} "the tensors' sizes do not match"
// CHECK-NEXT: linalg.copy
func.func @sizes(%ctx: !disc_ral.context, %x: memref<?xf32>, %y: memref<?xf32>) {
  linalg.copy ins(%x : memref<?xf32>) outs(%y : memref<?xf32>)
  return
}

// CHECK-LABEL: func.func @window(
// CHECK: cf.assert {{.*}} "a window or an index is out of the tensor's bounds"
// CHECK-NEXT: linalg.conv_1d
func.func @window(%ctx: !disc_ral.context, %x: memref<?xf32>, %taps: memref<3xf32>, %y: memref<?xf32>) {
  linalg.conv_1d ins(%x, %taps : memref<?xf32>, memref<3xf32>) outs(%y : memref<?xf32>)
  return
}

// CHECK-LABEL: func.func @proven(
func.func @proven(%ctx: !disc_ral.context, %x: memref<6xf32>, %taps: memref<3xf32>, %y: memref<4xf32>) {
  linalg.conv_1d ins(%x, %taps : memref<6xf32>, memref<3xf32>) outs(%y : memref<4xf32>)
  return
}

// Nothing could report a failure here.
// CHECK-LABEL: func.func @without_context(
func.func @without_context(%x: memref<?xf32>, %y: memref<?xf32>) {
  linalg.copy ins(%x : memref<?xf32>) outs(%y : memref<?xf32>)
  return
}
