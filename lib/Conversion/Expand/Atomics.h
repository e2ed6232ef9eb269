//===- Atomics.h - The two atomic ops on memrefs, as one ------------------===//

#ifndef DISC_RAL_LIB_CONVERSION_EXPAND_ATOMICS_H
#define DISC_RAL_LIB_CONVERSION_EXPAND_ATOMICS_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::disc_ral {

/// A `memref.atomic_rmw` or a `memref.generic_atomic_rmw`.
struct MemRefAtomic {
  static std::optional<MemRefAtomic> match(Operation *op);

  /// Builds what the op stores in place of `old`.
  Value update(ImplicitLocOpBuilder &builder, Value old) const;
  /// Whether LLVM has no such atomic.
  bool needsLoop() const;
  /// Replaces the op by a loop around a compare-and-swap, if its type allows.
  /// The loop is `acq_rel`, or with one of LLVM's `scope`s, relaxed in that.
  void replaceWithLoop(StringRef scope = "") const;

  Operation *op;
  TypedValue<MemRefType> memref;
  ValueRange indices;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_EXPAND_ATOMICS_H
