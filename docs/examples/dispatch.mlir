// Calls the handler in scale.cpp.
func.func @main(%ctx: !disc_ral.context, %x: memref<?xf32>) -> memref<?xf32> {
  %two = arith.constant 2.0 : f32
  %y = disc_ral.dispatch %ctx, "scale"(%x, %two) {device = "cpu"}
      : (memref<?xf32>, f32) -> memref<?xf32>
  return %y : memref<?xf32>
}
