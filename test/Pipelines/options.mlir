// RUN: not disc-opt %s --disc-lower-to-llvm='opt-level=1 opt-level=2' 2>&1 | grep "'opt-level' is given more than once"
// RUN: not disc-opt %s --disc-lower-to-llvm=installed-libraries=cublass 2>&1 | grep "unknown vendor library 'cublass'"
// RUN: disc-opt %s --disc-lower-to-llvm=debug-info --mlir-print-debuginfo | grep di_subprogram
// RUN: disc-opt %s --disc-lower-to-llvm --mlir-print-debuginfo | not grep di_subprogram

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.addf %x, %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
