// RUN: disc-opt %s | disc-opt | FileCheck %s
// RUN: disc-opt %s --mlir-print-op-generic | disc-opt | FileCheck %s
// RUN: disc-opt %s --emit-bytecode | disc-opt | FileCheck %s

// CHECK-LABEL: @readable
func.func @readable(%ctx: !disc_ral.context, %c0: index) {
  // CHECK: %[[X:.*]] = disc_ral.recv_input %arg0[%arg1] : memref<?x4xf32>
  %x = disc_ral.recv_input %ctx[%c0] : memref<?x4xf32>
  // CHECK: disc_ral.dispatch %arg0, "sum"(%[[X]]) {device = "cpu"} : (memref<?x4xf32>) -> f32
  %sum = disc_ral.dispatch %ctx, "sum"(%x) {device = "cpu"} : (memref<?x4xf32>) -> f32
  // CHECK: disc_ral.send_output %arg0[%arg1], %{{.*}} : f32
  disc_ral.send_output %ctx[%c0], %sum : f32
  return
}

// CHECK-LABEL: @generic
func.func @generic(%ctx: !disc_ral.context, %c0: index) {
  // CHECK: disc_ral.recv_input %arg0[%arg1] : memref<?xf32, "gpu">
  %x = "disc_ral.recv_input"(%ctx, %c0) : (!disc_ral.context, index) -> memref<?xf32, "gpu">
  // CHECK: disc_ral.dispatch %arg0, "sync"() {backend_config = "", device = "gpu", has_side_effect = false} : () -> ()
  "disc_ral.dispatch"(%ctx) {backend_config = "", call_target_name = "sync", device = "gpu", has_side_effect = false} : (!disc_ral.context) -> ()
  // CHECK: disc_ral.send_output
  "disc_ral.send_output"(%ctx, %c0, %x) : (!disc_ral.context, index, memref<?xf32, "gpu">) -> ()
  return
}
