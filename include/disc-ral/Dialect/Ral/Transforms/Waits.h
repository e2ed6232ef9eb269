//===- Waits.h - Where the host waits for the stream ----------------------===//

#ifndef DISC_RAL_DIALECT_RAL_TRANSFORMS_WAITS_H
#define DISC_RAL_DIALECT_RAL_TRANSFORMS_WAITS_H

#include "mlir/IR/Operation.h"

namespace mlir::disc_ral {

/// Whether `op` blocks until all work on the stream is done.
bool waitsForAll(Operation *op);

/// Puts a wait before each op of `block` that `needsWait`, if it may follow one
/// that `usesStream`. Neither is asked about what an op's regions hold.
/// `pending` says whether there may be work on the stream when `block` starts.
void insertWaits(Block &block, bool pending,
                 function_ref<bool(Operation *)> needsWait,
                 function_ref<bool(Operation *)> usesStream);

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_TRANSFORMS_WAITS_H
