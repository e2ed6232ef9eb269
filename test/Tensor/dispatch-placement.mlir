// RUN: disc-opt %s --disc-linalg-to-ral=devices=cuda --disc-ral-outline-kernels --disc-ral-inject-execution-context \
// RUN:   --disc-ral-assign-devices=devices=cuda --disc-ral-place-buffers | FileCheck %s

// A handler only reads a tensor, and its result goes where its users are.

// CHECK-LABEL: func.func @on_gpu(
// CHECK-SAME: access = [33]
// CHECK-LABEL: func.func private @on_gpu_impl(
// CHECK-NOT: disc_ral.wait
// CHECK: %[[Y:.*]] = disc_ral.take %{{.*}} in device
// CHECK-NOT: disc_ral.wait
// CHECK: disc_ral.take %{{.*}} in managed keeping(%[[Y]] :
// CHECK: memref.dealloc %[[Y]]
// CHECK: disc_ral.wait
// CHECK: memref.load
func.func @on_gpu(%x: tensor<f32>) -> f32 {
  %ctx = disc_ral.get_context
  %y = disc_ral.dispatch %ctx, "f"(%x) {device = "gpu"} : (tensor<f32>) -> tensor<f32>
  %z = disc_ral.dispatch %ctx, "f"(%y) {device = "gpu"} : (tensor<f32>) -> tensor<f32>
  %v = tensor.extract %z[] : tensor<f32>
  return %v : f32
}

// CHECK-LABEL: func.func @on_host(
// CHECK-SAME: access = [36]
// CHECK-LABEL: func.func private @on_host_impl(
// CHECK-NOT: gpu.host_register
// CHECK: disc_ral.take %{{[^ ]*}} keeping
// CHECK-NOT: gpu.host_register
// CHECK: disc_ral.take %{{.*}} in device
func.func @on_host(%x: tensor<4xf32>) -> tensor<4xf32> {
  %ctx = disc_ral.get_context
  %y = disc_ral.dispatch %ctx, "f"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %z = disc_ral.dispatch %ctx, "f"(%y) : (tensor<4xf32>) -> tensor<4xf32>
  %squares = arith.mulf %z, %z : tensor<4xf32>
  return %squares : tensor<4xf32>
}
