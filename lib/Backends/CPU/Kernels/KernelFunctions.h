//===- KernelFunctions.h - The functions that the runtime calls -----------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_KERNELFUNCTIONS_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_KERNELFUNCTIONS_H

#include "ScalarKernel.h"
#include "Strings.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::disc_ral {

/// How well a kernel vectorised. It counts the ops of one thread's scalar code.
struct KernelReport {
  int64_t vectorWidth = 1;
  /// Loads and stores that are gathers or scatters, or go lane by lane.
  int64_t gathers = 0;
  /// Other ops that go lane by lane.
  int64_t scalarizedOps = 0;
};

struct KernelFunctions {
  /// As in `disc_ral_kernel_t`.
  LLVM::LLVMFuncOp plan, run;
  KernelReport report;
};

/// Vectorises `kernel` into two new functions of `symbols`, named after `name`.
FailureOr<KernelFunctions>
emitKernelFunctions(ScalarKernel &kernel, SymbolTable &symbols,
                    StringTable &strings, const Twine &name,
                    const llvm::TargetMachine &machine);

/// Replaces the math ops on vectors in `function` by code that stays
/// vectorised, where `machine` has such code.
void lowerVectorMath(LLVM::LLVMFuncOp function, SymbolTable &symbols,
                     const llvm::TargetMachine &machine);

/// Whether a vector of the math op `op` takes one library call per lane.
bool isScalarMath(Operation *op, const llvm::TargetMachine &machine);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_KERNELFUNCTIONS_H
