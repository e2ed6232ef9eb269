//===- InlineAsync.h - Runs async regions in order ------------------------===//

#ifndef DISC_RAL_DIALECT_RAL_TRANSFORMS_INLINEASYNC_H
#define DISC_RAL_DIALECT_RAL_TRANSFORMS_INLINEASYNC_H

#include "mlir/IR/Operation.h"

namespace mlir::disc_ral {

/// Does what `disc-ral-inline-async` does. Returns whether anything changed.
bool inlineAsync(Operation *function);

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_TRANSFORMS_INLINEASYNC_H
