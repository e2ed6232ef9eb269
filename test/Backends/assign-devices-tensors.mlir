// RUN: disc-opt %s --disc-ral-assign-devices='devices=cpu,cuda tensors' | FileCheck %s

// CHECK-LABEL: func.func private @plain() {
// CHECK-NOT: @plain_cuda
func.func private @plain() {
  return
}

// CHECK-LABEL: func.func private @tensors() attributes {disc_ral.device = #cpu}
// CHECK: func.func private @tensors_cuda() attributes {disc_ral.device = #cuda
func.func private @tensors() {
  %x = tensor.empty() : tensor<4xf32>
  return
}

// CHECK-LABEL: func.func @main_cuda()
// CHECK-SAME: disc_ral.original = "main"
// CHECK-NEXT: call @plain()
// CHECK-NEXT: call @tensors_cuda()
func.func @main() {
  call @plain() : () -> ()
  call @tensors() : () -> ()
  return
}
