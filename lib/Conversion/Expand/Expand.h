//===- Expand.h - The families of ops that are expanded -------------------===//

#ifndef DISC_RAL_LIB_CONVERSION_EXPAND_EXPAND_H
#define DISC_RAL_LIB_CONVERSION_EXPAND_EXPAND_H

#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/CoreDialects.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace mlir::disc_ral {

/// Whether `op` is, or is in, a `gpu.module` whose back end keeps such `ops`.
inline bool isKept(Operation *op, Backend::Kept ops) {
  const Backend *backend = getKernelBackend(op);
  return backend && backend->keeps(ops);
}

/// Expands `op` if it is an atomic that no target has.
void expandAtomic(Operation *op);

/// Expands `op` if it is a math op that LLVM cannot compile for every type.
void expandMath(Operation *op);

/// Expands `op` if it rounds in a given direction, tests a float's class, or is
/// a fused multiply-add that LLVM would round twice.
void expandFloatOp(Operation *op);

/// Expands `op` if it is a fused multiply-add of bf16.
void expandBFloatFma(Operation *op);

/// Expands `op` if it loads or stores a vector that LLVM cannot.
void expandVectorAccess(Operation *op);

/// If `op` is a `memref.view` whose constant shift leaves elements off their
/// natural alignment, says so on the loads and stores through it.
void markShiftedAccesses(Operation *op);

/// Expands `op` if it is a `linalg.softmax` on memrefs.
void expandSoftmax(Operation *op);

/// If `op` is a static `memref.alloca`, moves it to the start of its function,
/// since in a loop LLVM would take more stack in every iteration.
void hoistAlloca(Operation *op);

/// Expands `op` if it takes a part of a memref, or splits or joins its axes.
void expandView(Operation *op);

/// Adds the patterns for the vector reductions that upstream's get wrong.
void populateReductionPatterns(RewritePatternSet &patterns);

/// Applies all of the above, and reduces `vector` ops to one dimension.
class OpExpander {
public:
  explicit OpExpander(MLIRContext *context);
  LogicalResult run(Operation *root) const;

private:
  void applyPatterns(Operation *root) const;

  /// Applied in order: the second set would undo what the first needs.
  FrozenRewritePatternSet structured, rest;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_EXPAND_EXPAND_H
