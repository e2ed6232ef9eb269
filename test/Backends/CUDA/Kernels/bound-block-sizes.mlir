// RUN: disc-opt %s --disc-cuda-bound-block-sizes | FileCheck %s

module attributes {gpu.container_module} {
  gpu.module @m [#nvvm.target<chip = "sm_80">] attributes {disc_ral.device = #disc_ral.device<"cuda">, llvm.data_layout = "e"} {
    // CHECK-LABEL: llvm.func @largest()
    // CHECK-SAME: nvvm.maxntid = array<i32: 64>
    llvm.func @largest() attributes {gpu.kernel} { llvm.return }
    // CHECK-LABEL: llvm.func @unknown()
    // CHECK-SAME: nvvm.maxntid = array<i32: 1024>
    llvm.func @unknown() attributes {gpu.kernel} { llvm.return }
    // CHECK-LABEL: llvm.func @bounded()
    // CHECK-NOT: maxntid
    llvm.func @bounded() attributes {gpu.kernel, nvvm.maxnreg = 40 : i32} { llvm.return }
  }
  func.func @main(%n: index) {
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    gpu.launch_func @m::@largest blocks in (%n, %n, %n) threads in (%c4, %c4, %c4)
    gpu.launch_func @m::@largest blocks in (%n, %n, %n) threads in (%c2, %c2, %c2)
    gpu.launch_func @m::@unknown blocks in (%n, %n, %n) threads in (%c2, %n, %c2)
    gpu.launch_func @m::@bounded blocks in (%n, %n, %n) threads in (%c2, %c2, %c2)
    return
  }
  disc_ral.kernel @m::@largest "m::largest"
  disc_ral.kernel @m::@unknown "m::unknown"
  disc_ral.kernel @m::@bounded "m::bounded"
}
