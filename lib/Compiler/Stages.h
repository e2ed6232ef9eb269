//===- Stages.h - The steps after MLIR ------------------------------------===//

#ifndef DISC_RAL_LIB_COMPILER_STAGES_H
#define DISC_RAL_LIB_COMPILER_STAGES_H

#include "disc-ral/Compiler/Compiler.h"
#include "llvm/IR/Module.h"

namespace mlir::disc_ral {

/// Defines `disc_ral_call` in `module`, through the head of the execution.
void defineCallFunction(llvm::Module &module);

/// Defines the helpers that LLVM may call and that libgcc lacks.
void defineMissingHelpers(llvm::Module &module);

/// Makes the descriptor `module`'s only export, under `prefix`. Optimizes it,
/// and returns its object file.
FailureOr<std::string> emitObject(Location loc, llvm::Module &module,
                                  StringRef prefix,
                                  llvm::TargetMachine &machine);

/// The bundle's C header. `entries` are their names and types.
std::string emitHeader(StringRef prefix,
                       ArrayRef<std::pair<std::string, FunctionType>> entries);

/// Links the shared library, and puts the three files in `folder`.
LogicalResult writeBundle(Location loc, const CompileOptions &options,
                          const llvm::Triple &triple, StringRef folder,
                          StringRef header, StringRef object,
                          std::vector<std::string> &dependencies);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_COMPILER_STAGES_H
