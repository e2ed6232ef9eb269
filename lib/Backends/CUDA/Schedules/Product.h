//===- Product.h - A matmul or a convolution, as matrices -----------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_PRODUCT_H
#define DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_PRODUCT_H

#include "Backends/Common/Schedules/Epilogue.h"
#include "Factors.h"

namespace mlir::disc_ral {

/// A batch of products of matrices. Side 0 has the rows of the results, and
/// side 1 their columns, which are adjacent in memory if any are. A
/// convolution's rows are its pixels.
class MatrixProduct {
public:
  explicit MatrixProduct(GridEmitter &e);
  MatrixProduct(const MatrixProduct &) = delete;

  /// Computes and stores the element of the root that a sum belongs to.
  void finish(Value sum, Value matrix, Value row, Value column);

  GridEmitter &e;
  Contraction &c;
  Size batch, depth;
  SmallVector<Factor, 2> factors;
  Type sumType;

private:
  Values getLoops(Value matrix, Value row, Value column, Value position) const;
  void sortSums();
  void readWeights(Factor &weights);

  std::array<Loops, 2> sides;
  Epilogue epilogue;
};

/// Has blocks compute tiles of results, out of shared memory.
void emitTiles(MatrixProduct &product);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_PRODUCT_H
