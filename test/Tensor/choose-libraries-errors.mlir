// DEFINE: %{choose} = disc-opt %s -o /dev/null --disc-tensor-choose-libraries
// RUN: %{choose}=vendor-libraries=cublas --verify-diagnostics
// RUN: not %{choose}=vendor-libraries=mkl 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not %{choose}=installed-libraries=onednn 2>&1 | FileCheck %s --check-prefix=CHIP

// UNKNOWN: error: unknown vendor library 'mkl'; choose none, or among onednn, cublas and cudnn
// CHIP: error: the device cpu has no triple or no chip
// expected-error @+1 {{cublas is for the device cuda, which is not compiled for}}
module {
  func.func @main(%x: tensor<f32>) attributes {disc_ral.device = #disc_ral.device<"cpu">} {
    return
  }
}
