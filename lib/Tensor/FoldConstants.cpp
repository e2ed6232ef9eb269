//===- FoldConstants.cpp - Computes small ops on constants ----------------===//

#include "Constants.h"
#include "Graveyard.h"
#include "TensorPass.h"
#include "disc-ral/Support/Rewrites.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_TENSORFOLDCONSTANTSPASS
#include "disc-ral/Tensor/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

/// Folding goes through attributes, at about a microsecond for each op.
static constexpr int64_t kMaxFoldedElements = 1 << 14;

namespace {
struct TensorFoldConstantsPass
    : TensorPass<disc_ral::impl::TensorFoldConstantsPassBase<
          TensorFoldConstantsPass>> {
  LogicalResult runOnFunction(func::FuncOp function) override;
};
} // namespace

/// Runs `body` on the values in `known`, and returns what it yields first.
static Attribute interpret(Block &body, ArrayRef<int64_t> loops,
                           DenseMap<Value, Attribute> &known) {
  auto get = [&](Value value) {
    Attribute attribute = known.lookup(value);
    if (!attribute)
      matchPattern(value, m_Constant(&attribute));
    return attribute;
  };
  for (Operation &op : body.without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(op)) {
      known[index] = IntegerAttr::get(index.getType(), loops[index.getDim()]);
      continue;
    }
    auto operands = llvm::map_to_vector(op.getOperands(), get);
    if (isa<cf::AssertOp>(op)) {
      if (!operands[0] || !matchPattern(operands[0], m_One()))
        return nullptr;
      continue;
    }
    SmallVector<OpFoldResult> results;
    // Upstream folds neither of these, though every batch norm has one.
    if (isa<math::RsqrtOp, math::SqrtOp>(op) && operands[0]) {
      double root = std::sqrt(cast<FloatAttr>(operands[0]).getValueAsDouble());
      results.push_back(FloatAttr::get(
          op.getResult(0).getType(), isa<math::SqrtOp>(op) ? root : 1 / root));
    } else if (auto cut = dyn_cast<arith::TruncFOp>(op);
               cut && !cut.getRoundingmode() &&
               isa_and_present<FloatAttr>(operands[0]) &&
               cut.getIn().getType().isF64() && cut.getType().isF32()) {
      // Nor this if it rounds, and a kernel would then read f64.
      results.push_back(FloatAttr::get(
          cut.getType(), cast<FloatAttr>(operands[0]).getValueAsDouble()));
    } else if (llvm::is_contained(operands, nullptr) || !hasTrustedFold(&op) ||
               failed(op.fold(operands, results)) || results.empty()) {
      return nullptr;
    }
    for (auto [value, result] : llvm::zip_equal(op.getResults(), results)) {
      Attribute folded = isa<Value>(result) ? get(cast<Value>(result))
                                            : cast<Attribute>(result);
      if (!isa_and_present<IntegerAttr, FloatAttr>(folded))
        return nullptr;
      known[value] = folded;
    }
  }
  return get(body.back().getOperand(0));
}

/// The elements of `node`, if its op is small and has constant operands.
static DenseElementsAttr foldConstant(Graph &graph, const Node &node) {
  auto op = dyn_cast<linalg::GenericOp>(node.getOp());
  auto type = cast<RankedTensorType>(node.value.getType());
  if (!op || node.kind != Node::Map || op->getNumResults() != 1 ||
      !type.hasStaticShape() || type.getNumElements() > kMaxFoldedElements ||
      !type.getElementType().isSignlessIntOrIndexOrFloat() ||
      !op.getIndexingMapsArray().back().isIdentity() || getSplat(graph, node))
    return nullptr;

  struct Input {
    Value argument;
    ElementsAttr elements;
    int64_t offset;
    SmallVector<int64_t> strides;
  };
  SmallVector<Input> inputs;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!op.payloadUsesValueFromOperand(&operand))
      continue;
    std::optional<View> view = graph.getLoopView(operand);
    if (!view || !view->base->constant || !view->offset.getConstant())
      return nullptr;
    Input &input =
        inputs.emplace_back(Input{op.getMatchingBlockArgument(&operand),
                                  view->base->constant,
                                  *view->offset.getConstant(),
                                  {}});
    for (const Size &stride : view->strides) {
      if (!stride.getConstant())
        return nullptr;
      input.strides.push_back(*stride.getConstant());
    }
  }

  SmallVector<Attribute> elements;
  SmallVector<int64_t> loops(type.getRank());
  DenseMap<Value, Attribute> known;
  for (int64_t i = 0; i < type.getNumElements(); ++i) {
    for (const Input &input : inputs) {
      int64_t position = input.offset;
      for (auto [index, stride] : llvm::zip_equal(loops, input.strides))
        position += index * stride;
      if (position < 0 || position >= input.elements.getNumElements())
        return nullptr;
      known[input.argument] = getElement(input.elements, position);
    }
    elements.push_back(interpret(*op.getBody(), loops, known));
    if (!elements.back())
      return nullptr;
    for (int64_t axis = type.getRank() - 1;
         axis >= 0 && ++loops[axis] == type.getDimSize(axis); --axis)
      loops[axis] = 0;
  }
  return DenseElementsAttr::get(type, elements);
}

static void foldConstants(Block &block, Sizes &sizes, Graveyard &graveyard) {
  SmallVector<Node *> folded;
  Graph graph(block, sizes, [&](Graph &graph, Node &node) {
    if (graph.isDead(node.getOp()) ||
        !(node.constant = foldConstant(graph, node)))
      return;
    node.kind = Node::Constant;
    node.layOut(sizes, getLastRealDimension(node.shape));
    folded.push_back(&node);
  });
  for (Node *node : folded) {
    ImplicitLocOpBuilder b(node->value.getLoc(), node->getOp());
    node->value.replaceAllUsesWith(
        arith::ConstantOp::create(b, cast<DenseElementsAttr>(node->constant)));
    graveyard.bury(node->getOp());
  }
}

LogicalResult TensorFoldConstantsPass::runOnFunction(func::FuncOp function) {
  Sizes sizes = inferSizes(function);
  Graveyard graveyard;
  SmallVector<Block *> blocks = getHostBlocks(function);
  // Outer blocks first, so that the inner ones see their constants.
  for (Block *block : llvm::reverse(blocks))
    foldConstants(*block, sizes, graveyard);
  for (Block *block : blocks)
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*block)))
      if (isOpTriviallyDead(&op))
        graveyard.bury(&op);
  return success();
}
