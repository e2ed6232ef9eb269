// Captures of the first releases hold one dispatch for both devices' libraries.
// RUN: disc-opt %s --disc-lower-to-llvm=devices=cuda | FileCheck %s --check-prefix=CUDA --implicit-check-not=onednn
// RUN: disc-opt %s --disc-lower-to-llvm=devices=cpu | FileCheck %s --check-prefix=CPU --implicit-check-not=cublas
// CUDA: ral_cublas_matmul___gpu
// CPU: ral_onednn_matmul___gpu

func.func @main(%ctx: !disc_ral.context) {
  disc_ral.dispatch %ctx, "ral_onednn_matmul"() {device = "gpu", cuda_target = "ral_cublas_matmul", writes_first} : () -> ()
  return
}
