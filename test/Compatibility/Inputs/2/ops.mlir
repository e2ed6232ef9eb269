// Each op of the dialect, with each of its attributes.
func.func @main(%ctx: !disc_ral.context) {
  %c0 = arith.constant 0 : index
  %two = arith.constant 2.0 : f32
  %x = disc_ral.recv_input %ctx[%c0] : memref<?xf32>
  %y = disc_ral.dispatch %ctx, "scale"(%x, %two)
      {device = "cpu", has_side_effect = true, backend_config = ""}
      : (memref<?xf32>, f32) -> memref<?xf32>
  disc_ral.send_output %ctx[%c0], %y : memref<?xf32>
  return
}
