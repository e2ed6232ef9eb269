//===- Compilation.h - One run of the compiler ----------------------------===//

#ifndef DISC_RAL_LIB_COMPILER_COMPILATION_H
#define DISC_RAL_LIB_COMPILER_COMPILATION_H

#include "Libraries.h"
#include "LoweredModule.h"
#include "Reproducers.h"

#include "disc-ral/Dialect/Ral/Transforms/Weights.h"
#include "disc-ral/Pipelines/Pipelines.h"

namespace mlir::disc_ral {

/// Its steps come in this order, each only if the last has succeeded.
class Compilation {
public:
  Compilation(ModuleOp module, const CompileOptions &options);

  /// Checks the options, and outlines the kernels.
  LogicalResult outline();
  /// Goes on to the object.
  LogicalResult generate();
  LogicalResult write(StringRef folder);

  const Sites &getSites() const { return sites; }
  /// Whether `generate` failed without saying in which kernel, where one may be
  /// the cause.
  bool needsCulprit() const { return mayBeInKernel && !hasBlamed; }
  /// The programs and libraries that were used.
  std::vector<std::string> dependencies;

private:
  void announce(StringRef step) const;
  LogicalResult run(const Phase &phase);
  LogicalResult lower();
  /// Stands in for `lower` if the module is lowered already.
  void takeLowered();
  LogicalResult readEntries();
  LogicalResult askBackends();
  void reportHostKernels(StringRef device);
  LogicalResult translate();

  ModuleOp module;
  const CompileOptions options;
  Location nowhere;
  std::string prefix;
  LowerToLLVMPipelineOptions pipeline;
  ArrayRef<Phase> phasesLeft = getPhases();
  std::unique_ptr<llvm::TargetMachine> machine;
  llvm::LLVMContext llvmContext;
  std::optional<LoweredModule> lowered;
  std::optional<LinkedHandlers> linked;
  Sites sites;
  bool mayBeInKernel = false, hasBlamed = false;
  SmallVector<EntryFacts> entries;
  DenseSet<Operation *> reported;
  WeightsFile weights;
  std::unique_ptr<llvm::Module> code;
  std::string object;
};

/// The first of `sites` whose reproducer fails alone, or null. With `isolate`,
/// each is compiled in a process of its own, which may crash.
const Site *findCulprit(ArrayRef<Site> sites, const CompileOptions &options,
                        const DialectRegistry &registry, bool isolate);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_COMPILER_COMPILATION_H
