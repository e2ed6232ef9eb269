//===- Reductions.h - Fusions with long reductions ------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_REDUCTIONS_H
#define DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_REDUCTIONS_H

#include "Schedules.h"
#include "Tensor/Rows.h"

namespace mlir::disc_ral {

/// The terms of one element of a long reduction, as one range of positions.
struct Terms {
  Terms(Graph &graph, Node &node);
  /// Adds to `running` the term at `position` of the element with these
  /// `loops`.
  Value add(GridEmitter &e, Elements &elements, Values loops, Value position,
            Value running) const;

  linalg::GenericOp op;
  RowReduction reduction;
  /// The reduced loops from outer to inner, and their sizes.
  SmallVector<unsigned> order;
  Shape shape;
};

/// The variants that keep each row of `root` on chip, if it has rows that fit.
SmallVector<GridEmitter::Variant> planRows(GridEmitter &e, Node &root,
                                           const Survey &survey);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_REDUCTIONS_H
