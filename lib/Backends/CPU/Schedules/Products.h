//===- Products.h - Kernels that sum products -----------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_PRODUCTS_H
#define DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_PRODUCTS_H

#include "Backends/Common/Schedules/Epilogue.h"
#include "TaskEmitter.h"

namespace mlir::disc_ral {

/// A batch of matrix products, between buffers of a kernel's function.
struct Product {
  SmallVector<Contraction::Loop> outer, rows, sums;
  Size columns;
  Tile tile;
  Value left, right;
  /// Of the sums. Each operand is widened to it as it is loaded.
  Type type;
  bool isLeftUnsigned = false, isRightUnsigned = false;
  Size leftOffset, rightOffset;
  /// From one tile's columns of the right operand to the next one's.
  Size panelStride;
  bool isPacked = false;

  /// Gives the right operand the strides that a Packing of the tile's width
  /// has.
  void setPacked(Sizes &sizes);
  /// If this is set, the right operand has this stride from column to column,
  /// and each task copies its panel first. The sums must have static sizes.
  std::optional<Size> copiedStride;

  /// Takes one result, with its indices along `outer` and `rows`.
  std::function<void(Value sum, ArrayRef<Value> outer, ArrayRef<Value> rows,
                     Value column)>
      finish;
  /// Prefetches what `finish` will touch for a result, ahead of its sum.
  std::function<void(ArrayRef<Value> outer, ArrayRef<Value> rows, Value column)>
      prefetch;

  void launch(TaskEmitter &e);
};

/// An epilogue that can fetch what it will touch.
class PrefetchingEpilogue : public Epilogue {
public:
  PrefetchingEpilogue(TaskEmitter &e, Contraction &contraction);
  void prefetch(ArrayRef<Value> indices);

private:
  TaskEmitter &e;
  /// The stored tensors that are read in step with the result, as a residual.
  llvm::SetVector<Node *> addends;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_PRODUCTS_H
