//===- Rows.h - How a warp takes a row of a tensor ------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_ROWS_H
#define DISC_RAL_LIB_TENSOR_ROWS_H

#include "Graph.h"

namespace mlir::disc_ral {

/// The op that joins each term to the one result of `op`, if nothing else uses
/// the running value.
Operation *findCombiner(linalg::GenericOp op);

/// How the lanes of a warp share a reduction.
struct RowReduction {
  /// The loop along which the input's elements are adjacent.
  unsigned loop;
  /// Takes the running value and one more.
  Operation *combiner;
  gpu::AllReduceOperation kind;
};

std::optional<RowReduction> matchRowReduction(Graph &graph, const Node &node);

/// The same for a reduction along any loop that is worth sharing among a GPU's
/// threads. Unless it is along a row, its `loop` is the last that it reduces.
std::optional<RowReduction> matchLongReduction(Graph &graph, const Node &node);

/// The dimensions of a stored `node` that its kernel's lanes run over, from
/// outer to inner. With none, a warp computes one element.
SmallVector<unsigned> getLaneDimensions(Graph &graph, const Node &node);

/// The same for a GPU, whose rows may span several dimensions if that is what a
/// reduction before `node` runs over, as in a group norm.
SmallVector<unsigned> getRowDimensions(Graph &graph, const Node &node);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_ROWS_H
