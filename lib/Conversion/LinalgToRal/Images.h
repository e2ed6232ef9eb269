//===- Images.h - Windows that slide over images --------------------------===//

#ifndef DISC_RAL_CONVERSION_LINALGTORAL_IMAGES_H
#define DISC_RAL_CONVERSION_LINALGTORAL_IMAGES_H

#include "Graph.h"

namespace mlir::disc_ral {

/// A convolution or pooling of a batch of two-dimensional images.
struct Image {
  /// Where [n, c, h, w] are among the dimensions of the input and the result.
  SmallVector<unsigned, 4> input, result;
  /// For a convolution, the loops over the filter's [o, i, h, w].
  SmallVector<unsigned, 4> filterLoops;
  /// For height and then width: the window, its stride, its dilation and the
  /// padding on each side.
  SmallVector<int64_t> window;
};

std::optional<Image> matchImage(Graph &graph, linalg::GenericOp op);

/// If `use` is padded alike on both sides, with a value that `isNeutral`, moves
/// the padding into `image` and returns the operand under it. Else returns
/// `use`.
OpOperand &absorbPadding(Graph &graph, OpOperand &use, Image &image,
                         function_ref<bool(const APFloat &)> isNeutral);

Shape permute(ArrayRef<Size> sizes, ArrayRef<unsigned> order);

} // namespace mlir::disc_ral

#endif // DISC_RAL_CONVERSION_LINALGTORAL_IMAGES_H
