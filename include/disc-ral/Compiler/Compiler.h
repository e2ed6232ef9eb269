//===- Compiler.h - From a module to a bundle -----------------------------===//

#ifndef DISC_RAL_COMPILER_COMPILER_H
#define DISC_RAL_COMPILER_COMPILER_H

#include "disc-ral/Options.h"
#include "disc-ral/Support/HostTarget.h"
#include "disc-ral/Support/StageObserver.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

#include <functional>
#include <string>
#include <vector>

namespace mlir::disc_ral {

struct CompileOptions {
  // Options.def describes these.
#define DISC_RAL_OPTION(FIELD, KIND, ...)                                      \
  disc_ral_options::Value<disc_ral_options::Kind::KIND> FIELD =                \
      disc_ral_options::getDefault<disc_ral_options::Kind::KIND>();
#define DISC_RAL_TARGET_OPTION(...)
#include "disc-ral/Options.def"
  HostTarget target;

  StageObserver *observer = nullptr;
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
