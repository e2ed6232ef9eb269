//===- Images.cpp - Windows that slide over images ------------------------===//

#include "Images.h"

using namespace mlir;
using namespace mlir::disc_ral;

Shape disc_ral::permute(ArrayRef<Size> sizes, ArrayRef<unsigned> order) {
  return llvm::map_to_vector<4>(order, [&](unsigned i) { return sizes[i]; });
}

std::optional<Image> disc_ral::matchImage(Graph &graph, linalg::GenericOp op) {
  FailureOr<linalg::ConvolutionDimensions> dims =
      linalg::inferConvolutionDims(op);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (failed(dims) || dims->outputImage.size() != 2 ||
      dims->filterLoop.size() != 2 || maps[0].getNumResults() != 4 ||
      maps[2].getNumResults() != 4 || !dims->depth.empty() ||
      dims->batch.size() + dims->inputChannel.size() != 2 ||
      dims->batch.size() + dims->outputChannel.size() != 2 ||
      dims->batch.empty())
    return std::nullopt;
  auto loop = [&](unsigned i) { return getAffineDimExpr(i, op.getContext()); };
  SmallVector<AffineExpr> read, written;
  for (unsigned i : llvm::concat<unsigned>(dims->batch, dims->inputChannel))
    read.push_back(loop(i));
  for (unsigned i : llvm::concat<unsigned>(dims->batch, dims->outputChannel,
                                           dims->outputImage))
    written.push_back(loop(i));

  Image image;
  Shape sizes = graph.getLoopSizes(op);
  for (auto [pixel, tap, stride, dilation] :
       llvm::zip(dims->outputImage, dims->filterLoop, dims->strides,
                 dims->dilations)) {
    if (sizes[tap].getConstant().value_or(0) < 1 || stride < 1 || dilation < 1)
      return std::nullopt;
    read.push_back(loop(pixel) * stride + loop(tap) * dilation);
    image.window.append({*sizes[tap].getConstant(), stride, dilation, 0});
  }
  for (auto [in, out] : llvm::zip(read, written)) {
    const auto *from = llvm::find(maps[0].getResults(), in);
    if (from == maps[0].getResults().end())
      return std::nullopt;
    image.input.push_back(from - maps[0].getResults().begin());
    image.result.push_back(*maps[2].getResultPosition(out));
  }
  if (!dims->outputChannel.empty())
    image.filterLoops = {dims->outputChannel[0], dims->inputChannel[0],
                         dims->filterLoop[0], dims->filterLoop[1]};
  // A copy can move the channels to the end, and nothing else.
  if (image.input.size() != 4 || image.input[0] > image.input[2] ||
      image.input[2] > image.input[3])
    return std::nullopt;
  return image;
}

OpOperand &disc_ral::absorbPadding(Graph &graph, OpOperand &use, Image &image) {
  auto pad = use.get().getDefiningOp<tensor::PadOp>();
  FloatAttr value;
  if (!pad || !graph.owns(pad) || !pad.getConstantPaddingValue() ||
      !matchPattern(pad.getConstantPaddingValue(), m_Constant(&value)) ||
      !value.getValue().isZero())
    return use;
  SmallVector<int64_t> window = image.window;
  for (auto [axis, i] : llvm::enumerate(image.input)) {
    std::optional<int64_t> low = getConstantIntValue(pad.getMixedLowPad()[i]);
    int64_t *part = axis < 2 ? nullptr : &window[4 * (axis - 2)];
    // No window may lie in the padding alone.
    if (!low || low != getConstantIntValue(pad.getMixedHighPad()[i]) ||
        *low < 0 || *low >= (part ? part[0] : 1) || (*low && part[2] != 1))
      return use;
    if (part)
      part[3] = *low;
  }
  image.window = window;
  return pad.getSourceMutable();
}
