// RUN: disc-opt %s --disc-ral-assign-devices=devices=cuda --disc-ral-place-buffers --verify-diagnostics

func.func @strided_result(%ctx: !disc_ral.context, %i: index) {
  // expected-error @below {{the host reads this handler's result through a dense copy, which cannot have the type}}
  %x = disc_ral.dispatch %ctx, "make"() {device = "gpu"} : () -> memref<4xf32, strided<[2]>>
  %v = memref.load %x[%i] : memref<4xf32, strided<[2]>>
  return
}
