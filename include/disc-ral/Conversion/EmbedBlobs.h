//===- EmbedBlobs.h - Reads the blobs that are named by their files -------===//

#ifndef DISC_RAL_CONVERSION_EMBEDBLOBS_H
#define DISC_RAL_CONVERSION_EMBEDBLOBS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::disc_ral {

/// The paths of the files that `embedBlobs` would read.
std::vector<std::string> getBlobFiles(ModuleOp module);

/// Does what the pass `disc-ral-embed-blobs` does.
LogicalResult embedBlobs(ModuleOp module);

} // namespace mlir::disc_ral

#endif // DISC_RAL_CONVERSION_EMBEDBLOBS_H
