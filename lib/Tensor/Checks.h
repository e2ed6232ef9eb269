//===- Checks.h - Asserts that accesses fit -------------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_CHECKS_H
#define DISC_RAL_LIB_TENSOR_CHECKS_H

#include "Dialects.h"

namespace mlir::disc_ral {

constexpr llvm::StringLiteral kSizesDiffer = "the tensors' sizes do not match";

/// Asserts that each slice, window and index of `function` fits. It comes ahead
/// of any fold, which may assume so. A later pass drops what it can prove.
void checkAccesses(func::FuncOp function);

/// Reports a fusion in `function`, for the passes that would add assertions to
/// it or move ops out of it.
LogicalResult checkNoFusions(func::FuncOp function);

/// Upstream's bufferization cannot crop, so the pads that are left to it must
/// not be negative.
void checkRemainingPads(func::FuncOp function);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_CHECKS_H
