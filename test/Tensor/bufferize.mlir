// RUN: disc-opt %s --disc-tensor-bufferize | FileCheck %s --implicit-check-not=memref.dealloc --implicit-check-not=memref.global

func.func private @kernel(memref<?xf32>, memref<?xf32>)

// CHECK-LABEL: func.func @chain(
// CHECK:      %[[FIRST:.*]] = memref.alloc(%arg1)
// CHECK:      %[[SECOND:.*]] = memref.alloc(%arg1)
// CHECK-NEXT: call @kernel(%[[SECOND]], %[[FIRST]])
// CHECK-NEXT: memref.dealloc %[[FIRST]]
// CHECK-NEXT: memref.reinterpret_cast %[[SECOND]] to offset: [0], sizes: [2, %arg2], strides: [%arg2, 1]
func.func @chain(%x: tensor<2x?xf32>, %size: index, %n: index) -> tensor<2x?xf32> {
  %0 = disc_ral.compute @kernel(%x)[%size] : (tensor<2x?xf32>) -> tensor<?xf32>
  %1 = disc_ral.compute @kernel(%0)[%size] : (tensor<?xf32>) -> tensor<?xf32>
  %2 = disc_ral.view %1[%n] : tensor<?xf32> to tensor<2x?xf32>
  return %2 : tensor<2x?xf32>
}

// The second call must still see the old elements.
// CHECK-LABEL: func.func @read_after_insert(
// CHECK: memref.copy
// CHECK: memref.store
// CHECK: call @kernel
// CHECK: memref.dealloc
func.func @read_after_insert(%value: f32, %i: index) -> (tensor<?xf32>, tensor<?xf32>, tensor<2xf32>) {
  %0 = tensor.from_elements %value, %value : tensor<2xf32>
  %1 = disc_ral.compute @kernel(%0)[%i] : (tensor<2xf32>) -> tensor<?xf32>
  %2 = tensor.insert %value into %0[%i] : tensor<2xf32>
  %3 = disc_ral.compute @kernel(%0)[%i] : (tensor<2xf32>) -> tensor<?xf32>
  return %1, %3, %2 : tensor<?xf32>, tensor<?xf32>, tensor<2xf32>
}

// CHECK-LABEL: func.func @own_buffer(
// CHECK: memref.dealloc
func.func @own_buffer(%x: tensor<f32>) {
  %0 = memref.alloc() : memref<f32>
  memref.dealloc %0 : memref<f32>
  return
}

// CHECK-LABEL: func.func @equal_constants(
// CHECK: memref.global "private" constant @constant_0 : memref<1xf32> = dense_resource<one>
// CHECK: memref.global "private" constant @constant_1 : memref<1xf32> = dense_resource<two>
func.func @equal_constants(%n: index) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %a = arith.constant dense_resource<one> : tensor<1xf32>
  %b = arith.constant dense_resource<again> : tensor<1x1xf32>
  %c = arith.constant dense_resource<two> : tensor<1xf32>
  %0 = disc_ral.compute @kernel(%a)[%n] : (tensor<1xf32>) -> tensor<?xf32>
  %1 = disc_ral.compute @kernel(%b)[%n] : (tensor<1x1xf32>) -> tensor<?xf32>
  %2 = disc_ral.compute @kernel(%c)[%n] : (tensor<1xf32>) -> tensor<?xf32>
  return %0, %1, %2 : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}

{-# dialect_resources: { builtin: { one: "0x040000000000803F", again: "0x040000000000803F", two: "0x0400000000000040" } } #-}
