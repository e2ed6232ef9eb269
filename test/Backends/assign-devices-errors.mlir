// RUN: disc-opt %s --disc-ral-assign-devices=devices=cpu,cuda --verify-diagnostics
// RUN: disc-opt %s --disc-ral-assign-devices | grep '#disc_ral.device<"cuda">'
// RUN: not disc-opt %s --disc-ral-assign-devices=devices=tpu 2>&1 \
// RUN:   | grep "error: unknown device 'tpu'; the devices are cpu and cuda"

module attributes {gpu.container_module} {
  gpu.module @m attributes {gpu.binary_blob = "code"} {
    llvm.func @k() attributes {gpu.kernel}
  }

  func.func @main(%ctx: !disc_ral.context, %n: index) {
    // expected-error @below {{the kernel @m::@k is precompiled, so it cannot run on the device cpu}}
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}
