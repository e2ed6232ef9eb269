// A kernel fills a buffer, and a handler gets it where the kernels run.
func.func @relay(%ctx: !disc_ral.context) -> memref<?xf32> {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %x = memref.alloc() : memref<3xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %five = arith.constant 5.0 : f32
    memref.store %five, %x[%i] : memref<3xf32>
    gpu.terminator
  }
  %y = disc_ral.dispatch %ctx, "pass"(%x) {device = "gpu"}
      : (memref<3xf32>) -> memref<?xf32>
  return %y : memref<?xf32>
}
