//===- Ordering.h - From scans, sorts and scatters to functions -----------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_ORDERING_ORDERING_H
#define DISC_RAL_LIB_BACKENDS_COMMON_ORDERING_ORDERING_H

#include "Combiners.h"
#include "Items.h"
#include "disc-ral/Backends/Backend.h"

namespace mlir::disc_ral::ordering {

/// The buffers of an op, seen as `outer` x `length` x `inner` around its axis.
/// A *line* is the elements along that axis. The tensor is not empty.
struct Lines {
  Expr getCount() const { return outer * inner; }
  /// Where element number `position` of `line` lies.
  Expr locate(Expr line, Expr position) const {
    return (line / inner * length + position) * inner + line % inner;
  }

  Expr outer, length, inner;
};

struct Scan {
  Combiner combiner;
  Expr result, source;
  Lines lines;
};

/// Finds the first `count` positions of each row. No size is zero.
struct Argsort {
  Order order;
  Expr result, source;
  Expr rows, length, count;
};

/// `result` starts as a copy of the destination, which may be empty. There is
/// at least one update.
struct Scatter {
  std::optional<Combiner> combiner;
  Expr result, indices, updates;
  Lines resultLines, updateLines;
};

constexpr llvm::StringLiteral kBadIndex =
    "an index is out of the tensor's bounds";

inline Type getElementType(Expr buffer) {
  return cast<MemRefType>(buffer.getType()).getElementType();
}

/// What a back end writes for each op.
struct Schedules {
  void (*scan)(Routine &, const Scan &);
  void (*argsort)(Routine &, const Argsort &);
  void (*scatter)(Routine &, const Scatter &);
  /// This one is written in the op's place.
  void (*expect)(Routine &, ExpectOp);
};

/// Replaces the ops in the host code of `backend`. Equal ops share a function.
/// Returns whether there was any.
bool scheduleOps(ModuleOp module, const Backend &backend,
                 const Schedules &schedules);

} // namespace mlir::disc_ral::ordering

#endif // DISC_RAL_LIB_BACKENDS_COMMON_ORDERING_ORDERING_H
