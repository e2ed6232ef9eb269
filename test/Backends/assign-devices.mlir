// RUN: disc-opt %s --disc-ral-assign-devices=devices=cuda,cpu | FileCheck %s --implicit-check-not=@unused
// RUN: disc-opt %s --disc-ral-assign-devices=devices=cpu,cuda --disc-ral-assign-devices | FileCheck %s
// RUN: disc-opt %s --disc-ral-assign-devices | FileCheck %s --check-prefix=DEFAULT --implicit-check-not=cuda
// RUN: disc-opt %s --disc-ral-assign-devices='devices=cpu,cuda tensors' | not grep disc_ral.device

// CHECK: #cpu = #disc_ral.device<"cpu">
// CHECK: #cuda = #disc_ral.device<"cuda">
module attributes {gpu.container_module} {
  // CHECK: gpu.module @m attributes {disc_ral.device = #cpu}
  // CHECK: gpu.module @m_cuda attributes {disc_ral.device = #cuda, disc_ral.original = "m"}
  // DEFAULT: gpu.module @m attributes {disc_ral.device = #cpu}
  gpu.module @m {
    gpu.func @k() kernel {
      gpu.return
    }
  }

  gpu.module @unused {
  }

  // CHECK: func.func private @shared() {
  // CHECK-NOT: @shared_cuda
  func.func private @shared() {
    return
  }

  // CHECK: func.func private @launch({{.*}} {disc_ral.device = #cpu}
  // CHECK-NEXT: gpu.launch_func @m::@k
  // CHECK: func.func private @launch_cuda({{.*}} {disc_ral.device = #cuda,
  // CHECK-NEXT: gpu.launch_func @m_cuda::@k
  func.func private @launch(%ctx: !disc_ral.context, %n: index) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }

  // CHECK: func.func @main(
  // CHECK-NEXT: call @launch(
  // CHECK: func.func @main_cuda(
  // CHECK-NEXT: call @launch_cuda(
  // CHECK-NEXT: call @shared(
  func.func @main(%ctx: !disc_ral.context, %n: index) {
    call @launch(%ctx, %n) : (!disc_ral.context, index) -> ()
    call @shared() : () -> ()
    return
  }
}
