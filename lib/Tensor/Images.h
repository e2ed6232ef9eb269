//===- Images.h - Windows that slide over images --------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_IMAGES_H
#define DISC_RAL_LIB_TENSOR_IMAGES_H

#include "Graph.h"

namespace mlir::disc_ral {

/// A convolution of a batch of two-dimensional images.
struct Image {
  /// Where [n, c, h, w] are among the dimensions of the input and the result.
  SmallVector<unsigned, 4> input, result;
  /// The loops over the filter's [o, i, h, w].
  SmallVector<unsigned, 4> filterLoops;
  /// For height and then width: the window, its stride, its dilation and the
  /// padding on each side.
  SmallVector<int64_t> window;
};

std::optional<Image> matchImage(Graph &graph, linalg::GenericOp op);

/// If `use` is padded with zeros, alike on both sides, moves the padding into
/// `image` and returns the operand under it. Else returns `use`.
OpOperand &absorbPadding(Graph &graph, OpOperand &use, Image &image);

Shape permute(ArrayRef<Size> sizes, ArrayRef<unsigned> order);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_IMAGES_H
