//===- Epilogue.cpp - The ops that follow a contraction -------------------===//

#include "Constants.h"
#include "Library.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr size_t kMaxEpilogueOps = 32;

SmallVector<OpOperand *> disc_ral::getReads(Graph &graph, const Node &node) {
  return llvm::filter_to_vector(graph.getLiveUses(node), [&](OpOperand *use) {
    auto op = dyn_cast<linalg::GenericOp>(use->getOwner());
    return !op || !graph.owns(op) || op.payloadUsesValueFromOperand(use) ||
           graph[op.getResult(0)].kind == Node::Reduction;
  });
}

/// The result of `use`'s op, if each of its elements needs just the operand's
/// element at the same row-major position.
static Node *followInStep(Graph &graph, OpOperand &use) {
  Operation *op = use.getOwner();
  if (!graph.owns(op) || op->getNumResults() != 1)
    return nullptr;
  Node &result = graph[op->getResult(0)];
  if (result.isInEpilogue || result.contraction || result.constant)
    return nullptr;
  if (isReshape(op))
    return result.kind == Node::Alias && use.getOperandNumber() == 0 ? &result
                                                                     : nullptr;
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || result.kind == Node::Reduction ||
      !hasSameLayout(graph[use.get()], result))
    return nullptr;
  for (auto [size, read, written] : llvm::zip_equal(
           result.shape, generic.getMatchingIndexingMap(&use).getResults(),
           generic.getIndexingMapsArray().back().getResults()))
    if (size != 1 && read != written)
      return nullptr;
  return &result;
}

/// The values of `operand` along `loop`, if it is constant and has no others.
static SmallVector<double> getPerColumn(Graph &graph, OpOperand &operand,
                                        unsigned loop, int64_t count) {
  std::optional<View> view = graph.getLoopView(operand);
  if (!view)
    return {};
  if (auto splat = dyn_cast_or_null<FloatAttr>(getSplat(graph, *view->base)))
    return SmallVector<double>(count, splat.getValueAsDouble());
  std::optional<int64_t> offset = view->offset.getConstant();
  std::optional<int64_t> stride =
      std::exchange(view->strides[loop], 0).getConstant();
  if (!view->base->constant || !offset || !stride ||
      llvm::any_of(view->strides, [](const Size &s) { return s != 0; }))
    return {};
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t i) {
    return cast<FloatAttr>(
               getElement(view->base->constant, *offset + i * *stride))
        .getValueAsDouble();
  });
}

/// Whether `factors` can go into the weights, and `bias` be stored, with no
/// overflow or underflow that the ops themselves might not have.
static bool staysInRange(const Contraction &c, ArrayRef<double> factors,
                         ArrayRef<double> bias,
                         std::optional<Magnitudes> &weights) {
  bool isF32 = c.start->getElementType().isF32();
  double least = isF32 ? FLT_MIN : DBL_MIN,
         greatest = isF32 ? FLT_MAX : DBL_MAX;
  if (!factors.empty() && !weights)
    weights = findMagnitudes(c.right.base->constant);
  return llvm::all_of(
             bias, [&](double term) { return std::abs(term) <= greatest; }) &&
         llvm::all_of(factors, [&](double factor) {
           return factor == 0 ||
                  (std::abs(factor) * weights->least >= least &&
                   std::abs(factor) * weights->greatest <= greatest);
         });
}

/// Folds the op of `use` into the scales and the bias, if it only shifts or
/// scales each column by a constant.
static bool foldAffine(Graph &graph, Contraction &c, OpOperand &use,
                       unsigned dimension, std::optional<Magnitudes> &weights) {
  auto op = cast<linalg::GenericOp>(use.getOwner());
  Operation *step = &op.getBody()->front();
  if (op.getBody()->getOperations().size() != 2 ||
      !isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp>(step) ||
      op.getBody()->back().getOperand(0) != step->getResult(0))
    return false;
  Value own = op.getMatchingBlockArgument(&use);
  bool isFirst = step->getOperand(0) == own;
  bool scales = isa<arith::MulFOp, arith::DivFOp>(step);
  if ((!isFirst && (step->getOperand(1) != own ||
                    isa<arith::SubFOp, arith::DivFOp>(step))) ||
      (scales && (c.initial || !c.hasConstantWeights() || c.attention ||
                  !isFullPrecision(c.op))))
    return false;

  int64_t count = *c.columns.size.getConstant();
  SmallVector<double> values;
  Value other = step->getOperand(isFirst);
  if (FloatAttr scalar; matchPattern(other, m_Constant(&scalar)))
    values.assign(count, scalar.getValueAsDouble());
  else if (auto argument = dyn_cast<BlockArgument>(other);
           argument && argument.getOwner() == op.getBody())
    values = getPerColumn(
        graph, *op.getMatchingOpOperand(argument),
        op.getIndexingMapsArray().back().getDimPosition(dimension), count);
  for (double &value : values)
    value = isa<arith::SubFOp>(step)   ? -value
            : isa<arith::DivFOp>(step) ? 1 / value
                                       : value;
  if (values.empty() ||
      !llvm::all_of(values, [](double value) { return std::isfinite(value); }))
    return false;

  SmallVector<double> factors = c.scales, bias = c.bias;
  if (scales)
    factors.resize(count, 1);
  else
    bias.resize(count, 0);
  for (auto [term, value] : llvm::zip(bias, values))
    term = scales ? term * value : term + value;
  if (scales)
    for (auto [factor, value] : llvm::zip(factors, values))
      factor *= value;
  if (!staysInRange(c, factors, bias, weights))
    return false;
  c.scales = std::move(factors);
  c.bias = std::move(bias);
  return true;
}

/// Moves `c.start` past batch norms, biases and reshapes.
static void foldColumnOps(Graph &graph, Contraction &c) {
  unsigned dimension = *c.op.getIndexingMapsArray().back().getResultPosition(
      getAffineDimExpr(c.columns.position, c.op.getContext()));
  SmallVector<Node *> passed;
  std::optional<Magnitudes> weights;
  for (Node *node = c.start; !node->isStored;) {
    SmallVector<OpOperand *> reads = getReads(graph, *node);
    Node *next = reads.size() == 1 ? followInStep(graph, *reads[0]) : nullptr;
    if (!next)
      return;
    passed.push_back(node);
    if (isReshape(next->getOp())) {
      SmallVector<ReshapeGroup> groups = matchReshape(node->shape, next->shape);
      auto *kept = llvm::find_if(groups, [&](const ReshapeGroup &group) {
        return group.from == dimension && group.numFrom == 1 &&
               group.numTo == 1;
      });
      if (kept == groups.end())
        return;
      dimension = kept->to;
    } else if (foldAffine(graph, c, *reads[0], dimension, weights)) {
      for (Node *inside : std::exchange(passed, {}))
        inside->isInEpilogue = true;
      c.start = next;
    } else {
      return;
    }
    node = next;
  }
}

/// The most nodes from `start` on that one kernel can compute while it stores
/// just the last of them, and which it `accepts`.
static SmallVector<Node *>
growEpilogue(Graph &graph, Node &start,
             function_ref<bool(ArrayRef<Node *>)> accepts) {
  SmallVector<Node *> nodes{&start};
  size_t complete = 1;
  SmallVector<OpOperand *> open = getReads(graph, start);
  while (!nodes.back()->isStored && !open.empty() &&
         nodes.size() < kMaxEpilogueOps &&
         llvm::all_of(
             open, [&](OpOperand *use) { return followInStep(graph, *use); })) {
    Operation *next = (*llvm::min_element(open, [](OpOperand *a, OpOperand *b) {
                        return a->getOwner()->isBeforeInBlock(b->getOwner());
                      }))->getOwner();
    llvm::erase_if(open,
                   [&](OpOperand *use) { return use->getOwner() == next; });
    Node &node = *nodes.emplace_back(&graph[next->getResult(0)]);
    if (open.empty() && node.kind != Node::Alias && accepts(nodes))
      complete = nodes.size();
    llvm::append_range(open, getReads(graph, node));
  }
  nodes.truncate(complete);
  return nodes;
}

/// The operand that the last of `chain` adds to the one before, if it does no
/// more and nothing else comes between.
static OpOperand *findAddend(Graph &graph, ArrayRef<Node *> chain) {
  auto op = dyn_cast<linalg::GenericOp>(chain.back()->getOp());
  if (!op || op.getNumDpsInputs() != 2 ||
      op.getBody()->getOperations().size() != 2 ||
      !llvm::all_of(chain.drop_front().drop_back(),
                    [](Node *node) { return isReshape(node->getOp()); }))
    return nullptr;
  auto sum = op.getBody()->back().getOperand(0).getDefiningOp<arith::AddFOp>();
  OpOperand &other =
      op->getOpOperand(op.getOperand(0) == chain.drop_back().back()->value);
  if (!sum || !isa<TensorType>(other.get().getType()) ||
      !llvm::is_contained(sum->getOperands(), op.getBody()->getArgument(0)) ||
      !llvm::is_contained(sum->getOperands(), op.getBody()->getArgument(1)) ||
      llvm::is_contained(chain, &graph[other.get()]) ||
      !followInStep(graph, other))
    return nullptr;
  return &other;
}

static bool canFold(const Activation &activation,
                    const VendorLibrary &library) {
  if (activation.name != "relu")
    return !activation.name.empty() && library.hasSmoothActivations;
  return activation.nan == Activation::Nan::Anything ||
         (activation.nan == Activation::Nan::Keep && library.hasExactRelu);
}

/// A library adds one more tensor, and applies one of a few activations.
static SmallVector<Node *> growLibraryEpilogue(Graph &graph, Contraction &c) {
  SmallVector<Node *> nodes = growEpilogue(graph, *c.start, [&](auto chain) {
    return !c.call->addend && findAddend(graph, chain);
  });
  if (nodes.size() > 1) {
    c.buffered.push_back(findAddend(graph, nodes));
    c.call->addend = graph[c.buffered.back()->get()].view;
  }
  nodes.append(growEpilogue(graph, *nodes.pop_back_val(), [&](auto chain) {
    Activation activation = matchActivation(graph, chain);
    if (!canFold(activation, *c.call->library))
      return false;
    c.call->activation = activation.name;
    return true;
  }));
  return nodes;
}

/// A narrower sum is rounded before anything is added to it.
static bool takesBias(const Contraction &c) {
  Type type = getElementTypeOrSelf(c.op->getResult(0));
  return type.isF32() || type.isF64();
}

void disc_ral::findInitialValue(Graph &graph, Contraction &c) {
  OpOperand &init = *c.op.getDpsInitOperand(0);
  if (isZero(getSplat(graph, graph[init.get()])))
    return;
  if (std::optional<int64_t> columns = c.columns.size.getConstant();
      columns && takesBias(c))
    c.bias = getPerColumn(graph, init, c.columns.position, *columns);
  if (c.bias.empty())
    c.initial = &graph[init.get()];
}

void disc_ral::findEpilogue(Graph &graph, Contraction &c) {
  c.start = &graph[c.op.getResult(0)];
  if (c.columns.size.getConstant() && takesBias(c))
    foldColumnOps(graph, c);
  SmallVector<Node *> nodes =
      c.call ? growLibraryEpilogue(graph, c)
             : growEpilogue(graph, *c.start, [](auto) { return true; });
  c.end = nodes.pop_back_val();
  for (Node *node : nodes)
    node->isInEpilogue = true;
}
