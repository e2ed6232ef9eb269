//===- Divisions.h - Integer divisions that fail the run ------------------===//

#ifndef DISC_RAL_DIALECT_RAL_TRANSFORMS_DIVISIONS_H
#define DISC_RAL_DIALECT_RAL_TRANSFORMS_DIVISIONS_H

#include "mlir/IR/Operation.h"

namespace mlir::disc_ral {

/// If `op` divides integers, asserts that it neither divides by zero nor
/// overflows.
void guardDivision(Operation *op);

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_TRANSFORMS_DIVISIONS_H
