//===- Compiler.h - From a module to a bundle -----------------------------===//

#ifndef DISC_RAL_COMPILER_COMPILER_H
#define DISC_RAL_COMPILER_COMPILER_H

#include "disc-ral/Support/HostTarget.h"
#include "disc-ral/Support/StageObserver.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

#include <functional>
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
  std::vector<std::string> levels = {};
  bool checked = false;

  /// Files of LLVM bitcode or IR, with handlers and external functions.
  std::vector<std::string> libraries = {};
  /// From 0 to 3.
  unsigned optLevel = 3;
  /// Adds line tables for host code and CPU kernels.
  bool debugInfo = false;
  /// Keeps large constants in the object, and writes no weights file.
  bool embedWeights = false;
  /// If not empty, gets a reproducer of each kernel and each dispatch.
  std::string reproducersFolder = "";
  StageObserver *observer = nullptr;
  /// For ops on tensors: "none", or any of "onednn", "cublas" and "cudnn".
  std::vector<std::string> vendorLibraries = {};
  /// Told the name of each step as it starts.
  std::function<void(StringRef)> onStep = nullptr;
  /// Files that reproducers must not replace, such as the source.
  std::vector<std::string> keptFiles = {};
  /// Given each phase's pass manager before it runs, to add instrumentation.
  std::function<LogicalResult(PassManager &)> configurePasses = nullptr;

  /// The flags that ask `disc-compile` for the same code.
  std::vector<std::string> getFlags() const;
};

/// Adds the dialects that `compileBundle` takes, and their translations.
void registerCompilerDialects(DialectRegistry &registry);

/// The names of a bundle's header, object, library and weights.
std::vector<std::string> getBundleFiles(StringRef name);

/// Lowers `module`, in place, and writes `NAME.h`, `NAME.o`, `libNAME.so` and,
/// if there are large constants, `NAME.weights` into `folder`. A failure is
/// reported as a diagnostic, and writes none of them. Adds the programs and
/// libraries that were used to `dependencies`.
LogicalResult compileBundle(ModuleOp module, const CompileOptions &options,
                            StringRef folder,
                            std::vector<std::string> *dependencies = nullptr);

/// The same on a copy in a context of its own, so `module` stays as it is, and
/// several threads may compile it at once. Diagnostics go to `module`'s
/// context, one at a time.
LogicalResult compileCopy(ModuleOp module, const CompileOptions &options,
                          StringRef folder,
                          std::vector<std::string> *dependencies = nullptr);

} // namespace mlir::disc_ral

#endif // DISC_RAL_COMPILER_COMPILER_H
