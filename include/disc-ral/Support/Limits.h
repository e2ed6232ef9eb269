//===- Limits.h - What is too large to compile ----------------------------===//
//
// docs/limits.md lists the limits.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_SUPPORT_LIMITS_H
#define DISC_RAL_SUPPORT_LIMITS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::disc_ral {

/// Reports the first op that is past a limit, in linear time.
LogicalResult checkLimits(ModuleOp module);

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_LIMITS_H
