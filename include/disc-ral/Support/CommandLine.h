//===- CommandLine.h - What LLVM's parser of flags leaves unchecked -------===//

#ifndef DISC_RAL_SUPPORT_COMMANDLINE_H
#define DISC_RAL_SUPPORT_COMMANDLINE_H

#include "disc-ral/Files/Paths.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Allocator.h"

namespace mlir::disc_ral {

class CommandLine {
public:
  /// Replaces each `@file` by the arguments in it.
  CommandLine(int argc, char **argv);

  /// For once LLVM has parsed `arguments`. Prints an error if a flag with one
  /// value was given twice, or if an output is an input or another output.
  LogicalResult check(StringRef tool, std::vector<disc_ral_files::Use> inputs,
                      const std::vector<disc_ral_files::Use> &outputs) const;

  SmallVector<const char *> arguments;
  std::vector<std::string> responseFiles;

private:
  llvm::BumpPtrAllocator storage;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_COMMANDLINE_H
