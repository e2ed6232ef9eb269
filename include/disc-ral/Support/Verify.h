//===- Verify.h - Verifies a module in linear time ------------------------===//

#ifndef DISC_RAL_SUPPORT_VERIFY_H
#define DISC_RAL_SUPPORT_VERIFY_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::disc_ral {

/// As `verify`, which searches the whole module for the kernel of each launch.
LogicalResult verifyInLinearTime(ModuleOp module);

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_VERIFY_H
