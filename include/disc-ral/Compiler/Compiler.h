//===- Compiler.h - From a module to a bundle -----------------------------===//

#ifndef DISC_RAL_COMPILER_COMPILER_H
#define DISC_RAL_COMPILER_COMPILER_H

#include "disc-ral/Support/HostTarget.h"
#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace mlir::disc_ral {

struct CompileOptions {
  /// Names the bundle's files. As a C identifier, it prefixes its symbols.
  std::string name;
  /// As the options of `disc-lower-to-llvm`.
  std::vector<std::string> devices, cudaArchs;
  std::string cudaToolkit;
  HostTarget target;
  bool barePointers = false;
  /// Later CPUs, for each of which the CPU kernels are compiled again.
  std::vector<std::string> levels;
  bool checked = false;
};

/// Adds the dialects that `compileBundle` takes, and their translations.
void registerCompilerDialects(DialectRegistry &registry);

/// Lowers `module`, in place, and writes `NAME.h`, `NAME.o` and `libNAME.so`
/// into `folder`. A failure is reported as a diagnostic, and writes none of
/// them. Adds the programs and libraries that were used to `dependencies`.
LogicalResult compileBundle(ModuleOp module, const CompileOptions &options,
                            StringRef folder,
                            std::vector<std::string> *dependencies = nullptr);

} // namespace mlir::disc_ral

#endif // DISC_RAL_COMPILER_COMPILER_H
