//===- Origins.h - The allocation that a memref is the whole of -----------===//

#ifndef DISC_RAL_LIB_DIALECT_RAL_TRANSFORMS_ORIGINS_H
#define DISC_RAL_LIB_DIALECT_RAL_TRANSFORMS_ORIGINS_H

#include "disc-ral/Analysis/CallGraph.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Dominance.h"

#include <optional>

namespace mlir::disc_ral {

/// The memrefs from one back to an allocation's result. Each is the next one,
/// or a dense reshape of it.
using Origin = SmallVector<Value>;

/// Traces the memrefs of one entry.
class OriginFinder {
public:
  OriginFinder(func::FuncOp entry, const CallGraph &calls)
      : entry(entry), calls(calls) {}

  /// Each of these allocations is made at most once for each time that `memref`
  /// is defined, and is then that memref.
  SmallVector<Origin> find(Value memref);

  /// Whether a run has no other way than `call` to reach its callee.
  bool isOnlyCall(func::CallOp call);

private:
  /// The allocation must be in `scope`, unless that is null.
  void trace(Value memref, Origin origin, SmallVector<func::CallOp> stack,
             Block *scope, SmallVectorImpl<Origin> &found);

  func::FuncOp entry;
  const CallGraph &calls;
  /// Filled on first use.
  CallGraph::Functions reached;
};

bool isAllocation(Operation *op);

/// Whether `block` runs at most once for each run of its region.
bool runsOnce(Block *block);

/// What `memref` is a cast of, or what a loop or both sides of a branch pass on
/// as it. Otherwise null.
Value getSameMemRef(Value memref);

/// Computes the sizes of the first memref in front of the allocation. Leaves
/// the IR as it was, if they are not known there.
std::optional<SmallVector<Value>> computeSizes(const Origin &origin,
                                               DominanceInfo &dominance);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_DIALECT_RAL_TRANSFORMS_ORIGINS_H
