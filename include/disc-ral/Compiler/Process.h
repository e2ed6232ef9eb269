//===- Process.h - What a compiler's main needs ---------------------------===//

#ifndef DISC_RAL_COMPILER_PROCESS_H
#define DISC_RAL_COMPILER_PROCESS_H

#include "disc-ral/Compiler/Compiler.h"

#include <string>
#include <vector>

namespace mlir::disc_ral {

/// Parses the text or bytecode at `path`, or standard input for "-", and calls
/// `action` on it, with diagnostics going to standard error. Returns the exit
/// status. It takes over the process: a crash exits with status 1 too.
/// Each diagnostic also goes to each of `diagnosticsFiles`, as a line of JSON.
int runOnFile(StringRef tool, StringRef path,
              function_ref<LogicalResult(ModuleOp)> action,
              ArrayRef<std::string> diagnosticsFiles = {});

/// Makes a crash in `runOnFile` replace the process by this program, with
/// `arguments`, which must end in a null and stay valid. That run gets the same
/// standard input.
void restartAfterCrash(const char *const *arguments);

/// For such a run: writes reproducers, and reports the one that crashes alone.
void explainCrash(ModuleOp module, CompileOptions options);

/// The paths of this program and of the libraries that it has loaded.
std::vector<std::string> getLoadedFiles();

} // namespace mlir::disc_ral

#endif // DISC_RAL_COMPILER_PROCESS_H
