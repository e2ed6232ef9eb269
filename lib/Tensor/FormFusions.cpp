//===- FormFusions.cpp - Groups the ops of a block into kernels -----------===//

#include "Attention.h"
#include "Fusions.h"
#include "Graveyard.h"
#include "TensorPass.h"
#include "disc-ral/Dialect/Ral/IR/OrderingOps.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_TENSORFORMFUSIONSPASS
#include "disc-ral/Tensor/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct TensorFormFusionsPass
    : TensorPass<
          disc_ral::impl::TensorFormFusionsPassBase<TensorFormFusionsPass>> {
  LogicalResult runOnFunction(func::FuncOp function) override;
};
} // namespace

/// Upstream may write into the buffer of a tensor that it made, once it sees no
/// more reads, and it does not see those through a view of ours.
static bool mayBeOverwritten(const Node &node) {
  if (node.kind != Node::Outside)
    return false;
  if (Operation *op = node.getOp())
    return !canFuse(op) && !isa<ArgsortOp, ScanOp, ScatterOp>(op);
  Block *block = cast<BlockArgument>(node.value).getOwner();
  return !block->isEntryBlock() || !isa<func::FuncOp>(block->getParentOp());
}

/// Ops that are left to upstream get dense, row-major tensors.
static void storeEscaping(Graph &graph, Node &node) {
  SmallVector<OpOperand *> uses =
      llvm::filter_to_vector(graph.getLiveUses(node), [&](OpOperand *use) {
        return !graph.owns(graph.block.findAncestorOpInBlock(*use->getOwner()));
      });
  if (uses.empty())
    return;
  bool isDense =
      node.view.offset == 0 && node.view.base->capacity == product(node.shape);
  for (auto [i, stride] : llvm::enumerate(node.view.strides))
    isDense &= node.shape[i] == 1 ||
               stride == product(ArrayRef(node.shape).drop_front(i + 1));
  if (isDense && !mayBeOverwritten(*node.view.base)) {
    node.escapes = node.view.base->isStored = true;
    return;
  }
  Node &copy = graph.insertCopy(*uses[0], getLastRealDimension(node.shape));
  copy.escapes = true;
  for (OpOperand *use : uses)
    use->set(copy.value);
}

/// Reads the products of `graph`, and stores what they read and write.
static LogicalResult addContractions(Graph &graph,
                                     std::deque<Contraction> &contractions) {
  auto storeOperands = [&](const Contraction &c) {
    for (OpOperand *use : c.buffered)
      graph[use->get()].view.base->isStored = true;
  };
  for (Operation *op : graph.getOps()) {
    auto decision = findDecision<ProductOp>(op->getResult(0));
    std::optional<Contraction> c;
    if (decision && !graph.isDead(op) &&
        failed(readContraction(graph, decision, c)))
      return failure();
    if (!c)
      continue;
    if (Attention *attention = c->attention.get())
      for (Node *node :
           llvm::concat<Node *const>(attention->nodes, attention->masks))
        node->isInEpilogue = true;
    storeOperands(contractions.emplace_back(std::move(*c)));
  }
  // Of two that are added together, the later one does the adding.
  for (Contraction &c : llvm::reverse(contractions)) {
    findEpilogue(graph, c);
    storeOperands(c);
    c.end->isStored = true;
    c.end->contraction = &c;
  }
  return success();
}

/// Adds a fusion for each stored node, and gives the ops that are left to
/// upstream views of those.
static void createFusions(Graph &graph) {
  DenseMap<Node *, Value> fusions;
  auto getStorage = [&](Node &node) {
    return fusions.lookup_or(&node, node.value);
  };
  SmallVector<std::pair<Value, Value>> escaped;
  for (Operation *op : graph.getOps()) {
    for (Value result : op->getResults()) {
      Node &node = graph[result];
      if (node.isStored) {
        Value fusion = outlineFusion(graph, node, getStorage);
        fusions[&node] = fusion;
      }
      if (!node.escapes)
        continue;
      ImplicitLocOpBuilder b(op->getLoc(), op);
      SmallVector<Value> sizes;
      for (auto [i, size] : llvm::enumerate(node.shape))
        if (cast<ShapedType>(result.getType()).isDynamicDim(i))
          sizes.push_back(graph.sizes.emit(b, size));
      escaped.emplace_back(result,
                           ViewOp::create(b, result.getType(),
                                          getStorage(*node.view.base), sizes,
                                          IntegerAttr(), IntegerAttr()));
    }
  }
  for (auto [result, view] : escaped) {
    graph.sizes.setShape(view, graph[result].shape);
    result.replaceAllUsesWith(view);
  }
}

static LogicalResult formFusions(Block &block, Sizes &sizes,
                                 Graveyard &graveyard) {
  Graph graph(block, sizes);
  for (Operation *op : graph.getOps())
    if (isa<RelayoutOp>(op) && !graph.isDead(op))
      graph[op->getResult(0)].isStored = true;
  for (Operation *op : graph.getOps())
    for (Value result : op->getResults())
      storeEscaping(graph, graph[result]);
  std::deque<Contraction> contractions;
  if (failed(addContractions(graph, contractions)))
    return failure();
  planFusion(graph);
  createFusions(graph);

  // Canonicalization may have left a decision in another block than its op.
  for (Operation *op : graph.getOps())
    for (Operation *user : llvm::filter_to_vector(op->getUsers(), isDecision))
      graveyard.bury(user);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (graph.owns(&op) || (graph.isDead(&op) && op.use_empty()) ||
        (op.hasTrait<OpTrait::ConstantLike>() && op.use_empty()))
      graveyard.bury(&op);
  return success();
}

LogicalResult TensorFormFusionsPass::runOnFunction(func::FuncOp function) {
  Sizes sizes = inferSizes(function);
  Graveyard graveyard;
  // Inner blocks come first, so that their uses are plain to the outer ones.
  for (Block *block : getHostBlocks(function))
    if (failed(formFusions(*block, sizes, graveyard)))
      return failure();
  return success();
}
