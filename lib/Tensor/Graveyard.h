//===- Graveyard.h - Ops that are destroyed late --------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_GRAVEYARD_H
#define DISC_RAL_LIB_TENSOR_GRAVEYARD_H

#include "mlir/IR/Operation.h"

namespace mlir::disc_ral {

/// Ops that have left the IR. They are destroyed last, because the analyses are
/// keyed by address.
class Graveyard {
public:
  ~Graveyard() {
    for (Operation *op : ops)
      op->destroy();
  }
  void bury(Operation *op) {
    op->remove();
    op->dropAllReferences();
    ops.push_back(op);
  }

private:
  SmallVector<Operation *> ops;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_GRAVEYARD_H
