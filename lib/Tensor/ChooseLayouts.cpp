//===- ChooseLayouts.cpp - Which dimension of a tensor is innermost -------===//

#include "Contraction.h"
#include "TensorPass.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_TENSORCHOOSELAYOUTSPASS
#include "disc-ral/Tensor/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;
using Nodes = DenseSet<const Node *>;

namespace {
struct TensorChooseLayoutsPass
    : TensorPass<disc_ral::impl::TensorChooseLayoutsPassBase<
          TensorChooseLayoutsPass>> {
  LogicalResult runOnFunction(func::FuncOp function) override;
};
} // namespace

/// Whether the innermost dimension of `node` comes from a convolution's
/// channels, and should be kept.
static bool hasChannels(const Node &node, const Nodes &withChannels) {
  return withChannels.contains(node.view.base) && !node.shape.empty() &&
         (node.kind != Node::Alias || (node.view.strides[node.innermost] == 1 &&
                                       node.shape[node.innermost] != 1));
}

/// Follows the layout of an input that is as large, so that no op transposes
/// unless a user needs it to.
static void chooseLayout(Graph &graph, Node &node, Nodes &withChannels) {
  Operation *op = node.getOp();
  unsigned innermost = getLastRealDimension(node.shape);
  bool isChannels = false;
  if (isa<tensor::PadOp, tensor::ConcatOp>(op)) {
    for (Value operand : llvm::reverse(op->getOperands()))
      if (isa<TensorType>(operand.getType()) &&
          hasChannels(graph[operand], withChannels)) {
        innermost = graph[operand].innermost;
        isChannels = true;
      }
  } else if (auto generic = dyn_cast<linalg::GenericOp>(op)) {
    AffineMap own =
        generic.getIndexingMapMatchingResult(cast<OpResult>(node.value));
    auto follow = [&](AffineExpr loop, bool areChannels) {
      std::optional<unsigned> position = own.getResultPosition(loop);
      if (!position || node.shape[*position] == 1 || isChannels)
        return;
      innermost = *position;
      isChannels = areChannels;
    };
    if (AffineExpr channels = findChannelLoop(generic))
      follow(channels, true);
    SmallVector<OpOperand *> inputs = generic.getDpsInputOperands();
    for (OpOperand *operand : llvm::reverse(inputs)) {
      if (generic.getRank(operand) == 0)
        continue;
      const Node &input = graph[operand->get()];
      if (hasChannels(input, withChannels) ||
          (node.kind == Node::Map && !input.view.base->constant &&
           product(input.shape) == product(node.shape)))
        follow(
            generic.getMatchingIndexingMap(operand).getResult(input.innermost),
            hasChannels(input, withChannels));
    }
  }
  node.layOut(graph.sizes, innermost);
  if (isChannels)
    withChannels.insert(&node);
}

LogicalResult TensorChooseLayoutsPass::runOnFunction(func::FuncOp function) {
  Sizes sizes = inferSizes(function);
  for (Block *block : getHostBlocks(function)) {
    Nodes withChannels;
    auto visit = [&](Graph &graph, Node &node) {
      Operation *op = node.getOp();
      if (graph.isDead(op) || isa<RelayoutOp>(op) ||
          findDecision<LayoutOp>(node.value))
        return;
      chooseLayout(graph, node, withChannels);
      OpBuilder b(op->getNextNode());
      if (IntegerAttr innermost = node.getLayout().innermost)
        LayoutOp::create(b, op->getLoc(), node.value, innermost);
    };
    Graph graph(*block, sizes, visit);
  }
  return success();
}
