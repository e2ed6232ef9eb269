//===- Rewrites.h - Upstream's drivers, with the folds that we trust ------===//
//
// Left to themselves, the greedy driver and dialect conversion fold every op
// that they meet, and some of those folds change results. So all our rewriting
// goes through here, and no upstream pass that has a driver of its own runs.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_SUPPORT_REWRITES_H
#define DISC_RAL_SUPPORT_REWRITES_H

#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::disc_ral {

/// Whether we need upstream's fold of `op`, and know it to be right.
bool hasTrustedFold(Operation *op);

/// Returns `patterns` with the trusted folds, and the removal of branches and
/// loops whose outcome is constant.
FrozenRewritePatternSet withSimplifications(RewritePatternSet patterns);

/// Runs only the patterns that it is given, and merges no blocks: that could
/// make two barriers one.
GreedyRewriteConfig getGreedyConfig();

/// Applies `patterns` and the simplifications until nothing changes.
void simplify(Operation *root, RewritePatternSet patterns);
void simplify(Operation *root);

/// A partial conversion that folds nothing.
LogicalResult convertWithoutFolds(ArrayRef<Operation *> roots,
                                  const ConversionTarget &target,
                                  const FrozenRewritePatternSet &patterns);

/// Lowers the `affine` ops under `root` to `arith`, `scf` and `memref`.
LogicalResult lowerAffine(Operation *root);

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_REWRITES_H
