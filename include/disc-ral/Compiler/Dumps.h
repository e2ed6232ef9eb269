//===- Dumps.h - Every stage, as a file -----------------------------------===//

#ifndef DISC_RAL_COMPILER_DUMPS_H
#define DISC_RAL_COMPILER_DUMPS_H

#include "disc-ral/Support/StageObserver.h"

#include <memory>
#include <string>
#include <vector>

namespace mlir::disc_ral {

struct DumpOptions {
  std::string folder;
  /// Any of mlir, llvm-initial, llvm-linked, llvm-optimized, isa and sass. With
  /// none, each that can be produced.
  std::vector<std::string> stages;
  /// If not empty, the one function or kernel to show, with what it calls.
  std::string only;
  /// Files that dumps must not replace, such as the source.
  std::vector<std::string> keptFiles = {};
};

/// Writes the stages of one compilation as numbered files, with an
/// `index.json`. Returns null after an error.
std::unique_ptr<StageObserver> createDumpObserver(MLIRContext *context,
                                                  const DumpOptions &options);

} // namespace mlir::disc_ral

#endif // DISC_RAL_COMPILER_DUMPS_H
