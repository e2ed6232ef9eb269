//===- BlobFiles.h - A blob that is named by its file ---------------------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_BLOBFILES_H
#define DISC_RAL_DIALECT_RAL_IR_BLOBFILES_H

#include "llvm/ADT/StringRef.h"

namespace mlir::disc_ral {

/// On a `gpu.module` with declarations only: the path of its precompiled code.
constexpr llvm::StringLiteral kBlobFileAttr = "disc_ral.blob_file";

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_IR_BLOBFILES_H
