//===- Constants.h - Reads and lays out constants -------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_CONSTANTS_H
#define DISC_RAL_LIB_TENSOR_CONSTANTS_H

#include "Graph.h"

namespace mlir::disc_ral {

/// Whether the functions below can take `elements`.
bool isReadable(ElementsAttr elements);

/// The element at a row-major `position`.
TypedAttr getElement(ElementsAttr elements, int64_t position);

/// The value of all of `node`'s elements, if it plainly has just one.
TypedAttr getSplat(Graph &graph, const Node &node);

/// Whether `value`, which may be null, is a zero of either sign.
bool isZero(Attribute value);

/// `values` as a tensor of floats.
ElementsAttr createVector(Type element, ArrayRef<double> values);

/// `elements` as a tensor of rank one.
ElementsAttr flatten(ElementsAttr elements);

/// The range of some floats' absolute values.
struct Magnitudes {
  /// Of those that are finite and not zero.
  double least = INFINITY, greatest = 0;
  bool areFinite = true;
};

Magnitudes findMagnitudes(ElementsAttr elements);

/// One loop of a walk over a constant.
struct Step {
  int64_t size, stride;
};

/// Lays weights out for a kernel that reads `width` columns at once:
/// as [outer..., panel, inner..., column], with zeros past the last column.
struct Packing {
  int64_t offset = 0;
  SmallVector<Step> outer, inner;
  Step columns{1, 0};
  int64_t width = 1;
  /// A factor for each column of f32 or f64 weights, or empty.
  ArrayRef<double> scales;

  ElementsAttr apply(ElementsAttr weights) const;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_CONSTANTS_H
