//===- LoweredModule.h - Input that is lowered already --------------------===//

#ifndef DISC_RAL_LIB_COMPILER_LOWEREDMODULE_H
#define DISC_RAL_LIB_COMPILER_LOWEREDMODULE_H

#include "Steps.h"

#include "disc-ral/Dialect/Ral/Transforms/Weights.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::disc_ral {

/// A module in the LLVM dialect. All that a bundle needs to know of it is in
/// its descriptor, which no downstream pass can drop.
class LoweredModule {
public:
  /// Translates `module`, and gives its descriptor the name for `prefix`.
  /// Refuses the `options` that would have shaped the lowering.
  LogicalResult read(ModuleOp module, const CompileOptions &options,
                     StringRef prefix, llvm::LLVMContext &context);

  /// Marks each import as linked, with the flags that `getFlags` returns for
  /// its name, or as not linked if that is zero.
  void setImportFlags(function_ref<uint32_t(StringRef)> getFlags);
  /// How many calls of `disc_ral_call` have each name.
  llvm::StringMap<unsigned> countCalls() const;

  std::unique_ptr<llvm::Module> code;
  std::unique_ptr<llvm::TargetMachine> machine;
  SmallVector<EntryFacts> entries;
  /// For each entry on each device.
  SmallVector<CodeReport, 0> reports;
  WeightsFile weights;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_COMPILER_LOWEREDMODULE_H
