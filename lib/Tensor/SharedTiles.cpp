//===- SharedTiles.cpp - What a GPU's products need of their operands -----===//
//
// A block copies each operand into shared memory tile by tile, and can work out
// any address on the way. So only what changes elements must be stored first.
//
//===----------------------------------------------------------------------===//

#include "SharedTiles.h"

#include "Constants.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Shorter runs of adjacent elements waste much of each sector.
static constexpr int64_t kMinRun = 16;

tensor::PadOp disc_ral::findZeroPad(Graph &graph, const Node &node) {
  auto pad = node.value.getDefiningOp<tensor::PadOp>();
  Attribute value;
  return pad && graph.owns(pad) && pad.getConstantPaddingValue() &&
                 matchPattern(pad.getConstantPaddingValue(),
                              m_Constant(&value)) &&
                 isZero(value) && !matchPattern(value, m_NegZeroFloat())
             ? pad
             : nullptr;
}

/// Whether `reshape`, which is no view, keeps long runs of its operand's
/// adjacent elements together, as when heads are merged or repeated.
static bool keepsRuns(Graph &graph, const Node &reshape) {
  Operation *op = reshape.getOp();
  if (reshape.kind != Node::Map || !isReshape(op) || isa<RelayoutOp>(op))
    return false;
  const Node &source = graph[op->getOperand(0)];
  unsigned run = source.innermost;
  return !source.shape.empty() && source.view.strides[run] == 1 &&
         source.shape[run].getConstant().value_or(kMinRun) % kMinRun == 0 &&
         llvm::any_of(matchReshape(source.shape, reshape.shape),
                      [&](const ReshapeGroup &group) {
                        return group.numTo == 1 &&
                               group.from + group.numFrom == run + 1;
                      });
}

OpOperand *disc_ral::findBufferedUse(Graph &graph, OpOperand *use) {
  if (tensor::PadOp pad = findZeroPad(graph, graph[use->get()]))
    return &pad.getSourceMutable();
  const Node &base = *graph[use->get()].view.base;
  return !base.isStored && keepsRuns(graph, base)
             ? &base.getOp()->getOpOperand(0)
             : use;
}

/// Has the operand of `use` lie with `dimension` innermost.
static void copyUnlessInnermost(Graph &graph, OpOperand &use,
                                unsigned dimension) {
  if (graph[use.get()].view.strides[dimension] != 1)
    graph.insertCopy(use, dimension);
}

/// Makes the terms of each sum adjacent, where that pays for the copy: a
/// convolution reads each pixel many times, and tensor cores take bytes in no
/// other order.
static void alignWithSums(Graph &graph, Contraction &c, OpOperand *factor,
                          bool isWorthwhile) {
  AffineMap map = c.op.getMatchingIndexingMap(factor);
  const Contraction::Loop *longest = nullptr;
  std::optional<unsigned> dimension;
  for (const Contraction::Loop &loop : c.sums) {
    auto extent = [](const Contraction::Loop &each) {
      return each.size.getConstant().value_or(INT64_MAX);
    };
    AffineExpr index = getAffineDimExpr(loop.position, map.getContext());
    if (c.op.getMatchingIndexingMap(c.leftOperand).getResultPosition(index) &&
        map.getResultPosition(index) &&
        (!longest || extent(loop) > extent(*longest))) {
      longest = &loop;
      dimension = map.getResultPosition(index);
    }
  }
  if (!dimension || !isWorthwhile)
    return;
  tensor::PadOp pad = findZeroPad(graph, graph[factor->get()]);
  copyUnlessInnermost(graph, pad ? pad.getSourceMutable() : *factor,
                      *dimension);
}

bool disc_ral::matchSharedTiles(Graph &graph, Contraction &c, Copies copies) {
  if (copies == Copies::Insert) {
    bool isWorthwhile =
        findChannelLoop(c.op) ||
        (llvm::all_of(
             c.op.getRegionInputArgs(),
             [](Value factor) { return factor.getType().isInteger(8); }) &&
         getExtent(c.rows).getConstant().value_or(INT64_MAX) > kFewRows);
    alignWithSums(graph, c, c.leftOperand, isWorthwhile);
    alignWithSums(graph, c, c.rightOperand,
                  isWorthwhile && !c.hasConstantWeights());
  }
  c.buffered = {findBufferedUse(graph, c.leftOperand),
                findBufferedUse(graph, c.rightOperand)};
  return true;
}
