//===- StructuredOps.h - To loops and real numbers ------------------------===//

#ifndef DISC_RAL_LIB_CONVERSION_EXPAND_STRUCTUREDOPS_H
#define DISC_RAL_LIB_CONVERSION_EXPAND_STRUCTUREDOPS_H

#include "disc-ral/Support/CoreDialects.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace mlir::disc_ral {

/// Adds the patterns that compute `complex` ops on their real parts.
void populateComplexPatterns(RewritePatternSet &patterns);

/// Rewrites each loop whose last step could wrap its counter around, so that it
/// would be below the upper bound again.
void keepCountersInRange(Operation *root);

/// Lowers `linalg` and `bufferization` on memrefs, `affine` and `complex` to
/// `scf`, `arith` and `memref`, and keeps the counters in range.
class StructuredOpLowering {
public:
  explicit StructuredOpLowering(MLIRContext *context);
  LogicalResult run(Operation *root) const;

private:
  FrozenRewritePatternSet lowerings, simplifications;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_EXPAND_STRUCTUREDOPS_H
