// RUN: disc-opt %s --split-input-file --disc-ral-to-calls | FileCheck %s
// RUN: disc-opt %s --split-input-file --disc-ral-to-calls --canonicalize --cse | disc-opt --split-input-file --disc-ral-to-calls | FileCheck %s

// CHECK-LABEL: func @dispatches(
// CHECK-NEXT: "a" on "cpu"(%arg1) : (memref<?xf32>) -> f32
// CHECK-NEXT: "b" on "gpu" ["config"]()
// CHECK-NEXT: "c" on "cpu"() {flags = #disc_ral.handler<linked, has_data>}
// CHECK-NEXT: "wait" on "cpu"()
func.func @dispatches(%ctx: !disc_ral.context, %x: memref<?xf32>) {
  %y = disc_ral.dispatch %ctx, "a"(%x) {backend_config = ""} : (memref<?xf32>) -> f32
  disc_ral.dispatch %ctx, "b"() {backend_config = "config", device = "gpu"} : () -> ()
  disc_ral.dispatch %ctx, "c"() {disc_ral.handler = #disc_ral.handler<linked, has_data>} : () -> ()
  disc_ral.dispatch %ctx, "wait"() : () -> ()
  return
}

// CHECK-LABEL: func @transfers(
// CHECK: %[[X:.*]] = disc_ral.call %arg0, "ral_recv_input" on "cpu"(%[[I:.*]]) : (index) -> f32
// CHECK: "ral_send_output" on "cpu"(%[[I]], %[[X]])
// CHECK: "ral_recv_input" on "gpu"(%[[I]])
func.func @transfers(%ctx: !disc_ral.context) {
  %i = arith.constant 0 : index
  %x = disc_ral.recv_input %ctx[%i] : f32
  disc_ral.send_output %ctx[%i], %x : f32
  %y = disc_ral.dispatch %ctx, "ral_recv_input"(%i) {backend_config = "gpu", device = "gpu"} : (index) -> f32
  return
}
