//===- Winograd.cpp - Which convolutions suit Winograd's method -----------===//

#include "Contraction.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// On a smaller image the larger patches overhang, and their weights, which are
/// four times the filter's, are used too few times.
static constexpr int64_t kMinSideForLargePatches = 20;
/// With fewer pixels, a filter that is not constant costs more to transform
/// than the method saves.
static constexpr int64_t kMinPixelsToTransform = 128;

bool disc_ral::matchWinograd(Graph &graph, Contraction &c, Copies copies) {
  const Node &result = graph[c.op.getResult(0)];
  std::optional<Image> image = matchImage(graph, c.op);
  if (!image || !result.getElementType().isF32() || !isFullPrecision(c.op) ||
      !c.isPlainConvolution() ||
      image->window != SmallVector<int64_t>{3, 1, 1, 0, 3, 1, 1, 0})
    return false;
  Shape in = permute(graph[c.leftOperand->get()].shape, image->input);
  Shape out = permute(result.shape, image->result);
  for (const Size &channels : {in[1], out[1]})
    if (channels.getConstant() < Winograd::kMinChannels ||
        !channels.divide(Winograd::kLanes))
      return false;
  int64_t side = std::min(out[2].getConstant().value_or(INT64_MAX),
                          out[3].getConstant().value_or(INT64_MAX));
  if (side < 4 || (!c.hasConstantWeights() &&
                   getExtent(c.rows).getConstant().value_or(INT64_MAX) <
                       kMinPixelsToTransform))
    return false;

  OpOperand &use = absorbPadding(graph, *c.leftOperand, *image);
  Node *input = &graph[use.get()];
  if (input->view.strides[image->input[1]] != 1) {
    if (copies == Copies::Refuse)
      return false;
    input = &graph.insertCopy(use, image->input[1]);
  }
  c.winograd = {*image, input, side < kMinSideForLargePatches ? 2 : 4};
  c.buffered = {&use};
  if (!c.hasConstantWeights())
    c.buffered.push_back(c.rightOperand);
  return true;
}
