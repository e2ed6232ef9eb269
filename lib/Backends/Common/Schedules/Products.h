//===- Products.h - Kernels that sum products -----------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_PRODUCTS_H
#define DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_PRODUCTS_H

#include "Schedules.h"

namespace mlir::disc_ral {

/// A batch of matrix products, between buffers of a kernel's function.
struct Product {
  SmallVector<Contraction::Loop> outer, rows, sums;
  Size columns;
  Tile tile;
  TileStyle style;
  Value left, right;
  Size leftOffset, rightOffset;
  /// From one tile's columns of the right operand to the next one's.
  Size panelStride;
  bool isPacked = false;

  /// Gives the right operand the strides that a Packing of the tile's width
  /// has.
  void setPacked(Sizes &sizes);

  /// Takes one result, with its indices along `outer` and `rows`.
  std::function<void(Value sum, ArrayRef<Value> outer, ArrayRef<Value> rows,
                     Value column)>
      finish;
  /// Prefetches what `finish` will touch for a result, ahead of its sum.
  std::function<void(ArrayRef<Value> outer, ArrayRef<Value> rows, Value column)>
      prefetch;

  void launch(KernelEmitter &e);
};

/// Computes and stores the elements of a contraction's end.
class Epilogue {
public:
  Epilogue(KernelEmitter &e, Contraction &contraction);
  /// `indices` are into the result of the contraction's op.
  void store(Value sum, ArrayRef<Value> indices, Value column);
  void prefetch(ArrayRef<Value> indices);

private:
  KernelEmitter &e;
  Contraction &c;
  Value bias;
  /// The stored tensors that are read in step with the result, as a residual.
  llvm::SetVector<Node *> addends;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_PRODUCTS_H
