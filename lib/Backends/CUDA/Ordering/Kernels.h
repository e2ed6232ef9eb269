//===- Kernels.h - The kernels of scans, sorts and scatters ---------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_ORDERING_KERNELS_H
#define DISC_RAL_LIB_BACKENDS_CUDA_ORDERING_KERNELS_H

#include "Backends/Common/Ordering/Ordering.h"

namespace mlir::disc_ral::ordering {

void emitCudaScan(Routine &r, const Scan &op);
void emitCudaArgsort(Routine &r, const Argsort &op);
void emitCudaScatter(Routine &r, const Scatter &op);

/// Finds the first `count` items of each row, in order. No size is zero.
struct RowSort {
  Expr rows, length, count;
  SmallVector<Type> words;
  /// These two get a row and a position in it, inside a kernel.
  function_ref<Item(Expr, Expr)> read;
  function_ref<void(Expr, Expr, const Item &)> write;
};

/// A row of up to so many items is sorted by one launch.
constexpr int64_t kTileSize = 2048;

void emitRowSort(Routine &r, const RowSort &sort);

} // namespace mlir::disc_ral::ordering

#endif // DISC_RAL_LIB_BACKENDS_CUDA_ORDERING_KERNELS_H
