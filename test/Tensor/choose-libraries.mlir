// DEFINE: %{choose} = disc-opt %s --mlir-print-local-scope --disc-tensor-choose-libraries
// RUN: %{choose}=vendor-libraries=cudnn,onednn | FileCheck %s --check-prefix=NAMED
// RUN: %{choose}=installed-libraries=onednn,cublas | FileCheck %s --check-prefix=INSTALLED
// RUN: %{choose}='installed-libraries=onednn vendor-libraries=none' | FileCheck %s --check-prefix=NONE --implicit-check-not=libraries
// RUN: %{choose} | FileCheck %s --check-prefix=KEPT

// NAMED: @old({{.*}}libraries = ["onednn"]
// INSTALLED: @old({{.*}}libraries = ["onednn"]
// NONE: @old(
func.func @old(%x: tensor<f32>) attributes {
    disc_ral.device = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["x86-64-v2"]>} {
  return
}

// NAMED: @recent({{.*}}libraries = ["onednn"]
// INSTALLED: @recent({{.*}}["x86-64-v3"]>
func.func @recent(%x: tensor<f32>) attributes {
    disc_ral.device = #disc_ral.device<"cpu", triple = "x86_64-linux-gnu", chips = ["x86-64-v3"]>} {
  return
}

// NAMED: @gpu({{.*}}libraries = ["cudnn"]
// INSTALLED: @gpu({{.*}}libraries = ["cublas"]
// KEPT: @gpu({{.*}}libraries = ["cublas", "cudnn"]
func.func @gpu(%x: tensor<f32>) attributes {
    disc_ral.device = #disc_ral.device<"cuda", libraries = ["cublas", "cudnn"]>} {
  return
}
