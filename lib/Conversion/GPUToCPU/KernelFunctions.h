//===- KernelFunctions.h - The functions that the runtime calls -----------===//

#ifndef DISC_RAL_LIB_CONVERSION_GPUTOCPU_KERNELFUNCTIONS_H
#define DISC_RAL_LIB_CONVERSION_GPUTOCPU_KERNELFUNCTIONS_H

#include "ScalarKernel.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::disc_ral {

/// As in `disc_ral_kernel_t`.
struct KernelFunctions {
  LLVM::LLVMFuncOp plan, run;
};

/// Vectorises `kernel` into two new functions of `symbols`, named after `name`.
FailureOr<KernelFunctions>
emitKernelFunctions(ScalarKernel &kernel, SymbolTable &symbols,
                    const Twine &name, const llvm::TargetMachine &machine);

/// Replaces the math ops on vectors in `function` by code that stays
/// vectorised, where `machine` has such code.
void lowerVectorMath(LLVM::LLVMFuncOp function, SymbolTable &symbols,
                     const llvm::TargetMachine &machine);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_GPUTOCPU_KERNELFUNCTIONS_H
