// The first releases wrote one dispatch for both devices' libraries, and a cast
// in place of the context.
// RUN: disc-opt %s --disc-lower-to-llvm=devices=cuda | FileCheck %s --check-prefix=CUDA --implicit-check-not=onednn
// RUN: disc-opt %s --disc-lower-to-llvm=devices=cpu | FileCheck %s --check-prefix=CPU --implicit-check-not=cublas
// CUDA: ral_cublas_matmul___gpu
// CPU: ral_onednn_matmul___gpu

func.func @main() {
  %ctx = builtin.unrealized_conversion_cast to !disc_ral.context
  disc_ral.dispatch %ctx, "ral_onednn_matmul"() {device = "gpu", cuda_target = "ral_cublas_matmul", writes_first} : () -> ()
  return
}
