// Calls that the compiler no longer emits, or only for tensors too large for a test.

!images = memref<?x?x?x?xf32, strided<[?, ?, ?, ?], offset: ?>>
!bias = memref<?xf32, strided<[?], offset: ?>>

// Views `data` as `n` images of one channel and one row.
func.func private @view(%data: memref<?xf32>, %n: index, %width: index) -> !images {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = memref.reinterpret_cast %data to offset: [%c0], sizes: [%n, %c1, %c1, %width],
      strides: [%width, %c1, %width, %c1] : memref<?xf32> to !images
  return %0 : !images
}

// Pools windows of two, with padding.
func.func @pool(%ctx: !disc_ral.context, %x: memref<?xf32>) -> memref<?xf32> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  %2 = arith.constant 2 : i64
  %y = memref.alloc(%c4) : memref<?xf32>
  %in = call @view(%x, %c1, %c6) : (memref<?xf32>, index, index) -> !images
  %out = call @view(%y, %c1, %c4) : (memref<?xf32>, index, index) -> !images
  disc_ral.dispatch %ctx, "ral_cudnn_pool"(%out, %in, %1, %1, %1, %0, %2, %2, %1, %1)
      {device = "gpu", backend_config = "max"} : (!images, !images, i64, i64, i64, i64, i64, i64, i64, i64) -> ()
  return %y : memref<?xf32>
}

// The buffers are far smaller than their views, so nothing may be computed.
func.func @huge(%ctx: !disc_ral.context, %x: memref<?xf32>, %n: index, %width: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = arith.constant 0 : i64
  %1 = arith.constant 1 : i64
  %all = call @view(%x, %n, %width) : (memref<?xf32>, index, index) -> !images
  %filter = call @view(%x, %c1, %c1) : (memref<?xf32>, index, index) -> !images
  %none = call @view(%x, %c0, %width) : (memref<?xf32>, index, index) -> !images
  %bias = memref.reinterpret_cast %x to offset: [%c0], sizes: [%c0], strides: [%c1] : memref<?xf32> to !bias
  disc_ral.dispatch %ctx, "ral_cudnn_conv"(%all, %all, %filter, %0, %bias, %none, %1, %1, %1, %0, %1, %1, %1, %0)
      {device = "gpu", backend_config = "none"}
      : (!images, !images, !images, i64, !bias, !images, i64, i64, i64, i64, i64, i64, i64, i64) -> ()
  return
}
