//===- Source.h - Reads a program's file ----------------------------------===//

#ifndef DISC_RAL_SUPPORT_SOURCE_H
#define DISC_RAL_SUPPORT_SOURCE_H

#include "mlir/IR/Location.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::disc_ral {

/// Reads `path`, or standard input for "-", for MLIR's parser: text comes as
/// UTF-8 without a byte order mark. Returns null, after a diagnostic, if it
/// cannot be read, nests too deeply for the parser, or is bytecode in a later
/// format.
std::unique_ptr<llvm::MemoryBuffer> readSource(MLIRContext &context,
                                               StringRef path);

/// If `source` is bytecode from a later MLIR, a sentence that says so, for when
/// it turns out not to parse. Otherwise empty.
std::string describeNewerBytecode(StringRef source);

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_SOURCE_H
