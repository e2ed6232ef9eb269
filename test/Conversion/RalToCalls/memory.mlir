// RUN: disc-opt %s --split-input-file --disc-ral-to-calls | FileCheck %s
// RUN: disc-opt %s --split-input-file --disc-ral-to-calls --canonicalize --cse | disc-opt --split-input-file --disc-ral-to-calls | FileCheck %s

// CHECK-LABEL: func @allocations(
// CHECK-SAME: %[[CTX:.*]]: !disc_ral.context, %[[N:.*]]: index
// CHECK: %[[A:.*]] = disc_ral.call %[[CTX]], "alloc_host" [64](%[[N]]) : (index) -> memref<?x4xf32>
// CHECK: %[[B:.*]] = disc_ral.call %[[CTX]], "alloc_device" [0](%[[N]])
// CHECK: "alloc_managed" [0]()
// CHECK: "alloc_device" [128]()
// CHECK: "alloc_managed" [0](%[[N]])
// CHECK: "dealloc"(%[[A]])
// CHECK: "dealloc"(%[[B]])
func.func @allocations(%ctx: !disc_ral.context, %n: index) {
  %a = memref.alloc(%n) {alignment = 64} : memref<?x4xf32>
  %b = gpu.alloc (%n) : memref<?xf32>
  %c = gpu.alloc host_shared () : memref<4xf32>
  %d = disc_ral.alloc device() {alignment = 128} : memref<4xf32>
  %e = disc_ral.alloc managed(%n) : memref<?xf32>
  memref.dealloc %a : memref<?x4xf32>
  gpu.dealloc %b : memref<?xf32>
  return
}

// CHECK-LABEL: func @vectors_are_aligned(
// CHECK: "alloc_host" [32]()
func.func @vectors_are_aligned(%ctx: !disc_ral.context) {
  %a = memref.alloc() {alignment = 8} : memref<2xvector<8xf32>>
  return
}

// The destination comes first.
// CHECK-LABEL: func @copies(
// CHECK: "copy_host"(%arg2, %arg1)
// CHECK: "copy"(%arg2, %arg1)
// CHECK: "copy"(%arg2, %arg1)
// CHECK: "fill"(%arg2, %arg3)
func.func @copies(%ctx: !disc_ral.context, %from: memref<?xf32>, %to: memref<?xf32>, %x: f32) {
  memref.copy %from, %to : memref<?xf32> to memref<?xf32>
  disc_ral.copy %from, %to : memref<?xf32> to memref<?xf32>
  gpu.memcpy %to, %from : memref<?xf32>, memref<?xf32>
  gpu.memset %to, %x : memref<?xf32>, f32
  return
}

// CHECK-LABEL: func @plain_copies(
// CHECK-NEXT: memref.copy
// CHECK-NEXT: "copy"(%arg2, %arg1)
func.func @plain_copies(%ctx: !disc_ral.context, %from: memref<4xf32>, %to: memref<4xf32>) {
  memref.copy %from, %to : memref<4xf32> to memref<4xf32>
  disc_ral.copy %from, %to : memref<4xf32> to memref<4xf32>
  return
}

// CHECK-LABEL: func @copy_without_context(
// CHECK-NEXT: memref.copy
func.func @copy_without_context(%from: memref<?xf32>, %to: memref<?xf32>) {
  memref.copy %from, %to : memref<?xf32> to memref<?xf32>
  return
}

// CHECK-LABEL: func @registration(
// CHECK: "host_register"(%arg1)
// CHECK: "host_unregister"(%arg1)
func.func @registration(%ctx: !disc_ral.context, %x: memref<*xf32>) {
  gpu.host_register %x : memref<*xf32>
  gpu.host_unregister %x : memref<*xf32>
  return
}

memref.global "private" @table : memref<4xf32> = dense<1.0>

// CHECK-LABEL: func @globals(
// CHECK: "get_global" [#disc_ral<memory managed>, @table]() : () -> memref<4xf32>
// CHECK: memref.get_global @table
func.func @globals(%ctx: !disc_ral.context) -> (memref<4xf32>, memref<4xf32>) {
  %placed = disc_ral.get_global managed @table : memref<4xf32>
  %own = memref.get_global @table : memref<4xf32>
  return %placed, %own : memref<4xf32>, memref<4xf32>
}
