//===- Target.h - The machine that a module is lowered for ----------------===//

#ifndef DISC_RAL_LIB_CONVERSION_RALTOLLVM_TARGET_H
#define DISC_RAL_LIB_CONVERSION_RALTOLLVM_TARGET_H

#include "disc-ral/Conversion/Passes.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::disc_ral {

/// What the descriptor will say about a target or one of its levels.
struct TargetRecord {
  std::string triple, cpu, features;
};

struct LoweringTarget {
  /// Joins `options` with the configuration of the device whose kernels are
  /// host code. Each fills in what the other leaves out, and a contradiction is
  /// reported.
  static FailureOr<LoweringTarget> choose(ModuleOp module,
                                          const RalToLLVMPassOptions &options);

  std::unique_ptr<llvm::TargetMachine> machine;
  /// If not, it is this machine, and the choice of a CPU is left to whoever
  /// compiles the LLVM IR.
  bool isNamed = false;
  TargetRecord base;
  SmallVector<TargetRecord> levels;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_RALTOLLVM_TARGET_H
