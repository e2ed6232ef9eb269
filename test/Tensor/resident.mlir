// RUN: disc-opt %s --disc-linalg-to-ral=devices=cuda --disc-ral-inject-execution-context --disc-ral-assign-devices=devices=cuda \
// RUN:   --disc-ral-place-buffers | FileCheck %s --implicit-check-not=managed --implicit-check-not=disc_ral.wait

// No kernel touches these tensors, but they stay on the device.
// CHECK-LABEL: func.func private @{{.*}}insert
// CHECK: disc_ral.get_global device
// CHECK: %[[RESULT:.*]] = disc_ral.alloc device
// CHECK: disc_ral.copy %{{.*}}, %[[RESULT]]
// CHECK: disc_ral.copy
func.func @insert(%new: tensor<2xf32>) -> tensor<4xf32> {
  %old = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %0 = tensor.insert_slice %new into %old[1] [2] [1] : tensor<2xf32> into tensor<4xf32>
  return %0 : tensor<4xf32>
}
