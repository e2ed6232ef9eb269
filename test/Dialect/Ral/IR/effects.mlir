// RUN: disc-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @unused
// CHECK-NEXT: "unmarked"
// CHECK-NEXT: "marked"
// CHECK-NEXT: "no_results"
// CHECK-NEXT: "buffer"
// CHECK-NEXT: "pointer"
// CHECK-NEXT: recv_input
// CHECK-NEXT: send_output
// CHECK-NEXT: return
func.func @unused(%ctx: !disc_ral.context, %i: index, %m: memref<f32>, %p: !llvm.ptr) {
  %0 = disc_ral.dispatch %ctx, "pure"(%i) {has_side_effect = false} : (index) -> f32
  %1 = disc_ral.dispatch %ctx, "unmarked"(%i) : (index) -> f32
  %2 = disc_ral.dispatch %ctx, "marked"(%i) {has_side_effect = true} : (index) -> f32
  disc_ral.dispatch %ctx, "no_results"(%i) {has_side_effect = false} : (index) -> ()
  %3 = disc_ral.dispatch %ctx, "buffer"(%m) {has_side_effect = false} : (memref<f32>) -> f32
  %4 = disc_ral.dispatch %ctx, "pointer"(%p) {has_side_effect = false} : (!llvm.ptr) -> f32
  %5 = disc_ral.recv_input %ctx[%i] : f32
  disc_ral.send_output %ctx[%i], %i : index
  return
}
