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

/// The op whose result `op` yields, if its body does no more, but perhaps widen
/// a value first.
static Operation *findOnlyStep(linalg::GenericOp op) {
  Block &body = *op.getBody();
  Operation *step = body.back().getPrevNode();
  return step && body.back().getOperand(0).getDefiningOp() == step &&
                 (step == &body.front() ||
                  (step == body.front().getNextNode() &&
                   isa<arith::ExtFOp>(body.front())))
             ? step
             : nullptr;
}

static Value skipWidening(Value value) {
  auto widening = value.getDefiningOp<arith::ExtFOp>();
  return widening ? widening.getIn() : value;
}

/// Folds the op of `use` into the scales and the bias, if it only shifts or
/// scales each column by a constant.
static bool foldAffine(Graph &graph, Contraction &c, OpOperand &use,
                       unsigned dimension, std::optional<Magnitudes> &weights) {
  auto op = cast<linalg::GenericOp>(use.getOwner());
  Operation *step = findOnlyStep(op);
  if (!isa_and_present<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                       arith::DivFOp>(step))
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
  Value other = skipWidening(step->getOperand(isFirst));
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

/// A narrower sum is rounded before anything is added to it.
static bool takesBias(const Contraction &c) {
  Type type = getElementTypeOrSelf(c.op->getResult(0));
  return type.isF32() || type.isF64();
}

/// Sets `c.start`, past batch norms, biases and reshapes. Returns the nodes
/// before it.
static SmallVector<Node *> foldColumnOps(Graph &graph, Contraction &c) {
  c.start = &graph[c.op.getResult(0)];
  if (!c.columns.size.getConstant() || !takesBias(c))
    return {};
  unsigned dimension = *c.op.getIndexingMapsArray().back().getResultPosition(
      getAffineDimExpr(c.columns.position, c.op.getContext()));
  SmallVector<Node *> passed, folded;
  std::optional<Magnitudes> weights;
  for (Node *node = c.start; !node->isStored;) {
    SmallVector<OpOperand *> reads = getReads(graph, *node);
    Node *next = reads.size() == 1 ? followInStep(graph, *reads[0]) : nullptr;
    if (!next)
      break;
    passed.push_back(node);
    if (isReshape(next->getOp())) {
      SmallVector<ReshapeGroup> groups = matchReshape(node->shape, next->shape);
      auto *kept = llvm::find_if(groups, [&](const ReshapeGroup &group) {
        return group.from == dimension && group.numFrom == 1 &&
               group.numTo == 1;
      });
      if (kept == groups.end())
        break;
      dimension = kept->to;
    } else if (foldAffine(graph, c, *reads[0], dimension, weights)) {
      folded = passed;
      c.start = next;
    } else {
      break;
    }
    node = next;
  }
  return folded;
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

/// The use of the tensor that `node` is a widened copy of, or null.
static OpOperand *findWidened(Graph &graph, Node &node) {
  auto op = node.value.getDefiningOp<linalg::GenericOp>();
  if (!op || op.getNumDpsInputs() != 1 ||
      !isa<TensorType>(op.getOperand(0).getType()) ||
      followInStep(graph, op->getOpOperand(0)) != &node)
    return nullptr;
  auto widening = dyn_cast_or_null<arith::ExtFOp>(findOnlyStep(op));
  return widening && widening.getIn() == op.getBody()->getArgument(0)
             ? &op->getOpOperand(0)
             : nullptr;
}

/// The use of the tensor of `element`s that the last of `chain` adds to the one
/// before, if it does no more and nothing else comes between.
static OpOperand *findAddend(Graph &graph, ArrayRef<Node *> chain,
                             Type element) {
  auto op = dyn_cast<linalg::GenericOp>(chain.back()->getOp());
  if (!op || op.getNumDpsInputs() != 2 ||
      !llvm::all_of(chain.drop_front().drop_back(),
                    [](Node *node) { return isReshape(node->getOp()); }))
    return nullptr;
  auto sum = dyn_cast_or_null<arith::AddFOp>(findOnlyStep(op));
  OpOperand *other =
      &op->getOpOperand(op.getOperand(0) == chain.drop_back().back()->value);
  if (!sum || !sum.getType().isF32() ||
      !isa<TensorType>(other->get().getType()) ||
      llvm::is_contained(chain, &graph[other->get()]) ||
      !followInStep(graph, *other))
    return nullptr;
  auto terms = llvm::map_to_vector(sum->getOperands(), skipWidening);
  if (!llvm::is_contained(terms, op.getBody()->getArgument(0)) ||
      !llvm::is_contained(terms, op.getBody()->getArgument(1)))
    return nullptr;
  if (getElementTypeOrSelf(other->get()) != element)
    other = findWidened(graph, graph[other->get()]);
  return other && getElementTypeOrSelf(other->get()) == element ? other
                                                                : nullptr;
}

static bool canFold(const Activation &activation,
                    const VendorLibrary &library) {
  if (activation.name == "none")
    return true;
  if (activation.name != "relu")
    return !activation.name.empty() && library.hasSmoothActivations;
  return activation.nan == Activation::Nan::Anything ||
         (activation.nan == Activation::Nan::Keep && library.hasExactRelu);
}

namespace {
/// A library adds one more tensor, and applies one of a few activations.
struct LibraryEpilogue {
  /// From the contraction's start to its end.
  SmallVector<Node *> nodes;
  OpOperand *addend = nullptr;
  StringRef activation = "none";
};
} // namespace

static bool holdsExactly(Type type, double value) {
  return FloatAttr::get(type, value).getValueAsDouble() == value;
}

/// The epilogue of a call that stores `element`s, if there is one. Its bias and
/// its addend must be of that type too, and come before the first rounding.
static std::optional<LibraryEpilogue>
growLibraryEpilogue(Graph &graph, const Contraction &c,
                    const VendorLibrary &library, Type element) {
  Type half = element.isF32() ? nullptr : element;
  if ((c.initial && c.initial->getElementType() != element) ||
      (half && !llvm::all_of(c.bias, [&](double term) {
         return holdsExactly(half, term);
       })))
    return std::nullopt;
  // A library that must round needs a chain that no other product can claim.
  bool mayAdd = !c.initial && c.start->getElementType().isF32() &&
                (!half || library.widensHalves);
  LibraryEpilogue found;
  SmallVector<Node *> &nodes = found.nodes;
  nodes = growEpilogue(graph, *c.start, [&](auto chain) {
    return mayAdd && findAddend(graph, chain, element);
  });
  if (nodes.size() > 1)
    found.addend = findAddend(graph, nodes, element);
  nodes.append(growEpilogue(graph, *nodes.pop_back_val(), [&](auto chain) {
    Activation activation = matchActivation(graph, chain, half);
    if (chain.back()->getElementType() != element ||
        !canFold(activation, library))
      return false;
    found.activation = activation.name;
    return true;
  }));
  if (nodes.back()->getElementType() != element)
    return std::nullopt;
  return found;
}

static Type getFactorType(const Contraction &c) {
  return getElementTypeOrSelf(c.leftOperand->get());
}

bool disc_ral::canStoreRounded(Graph &graph, Contraction c,
                               const VendorLibrary &library) {
  foldColumnOps(graph, c);
  return growLibraryEpilogue(graph, c, library, getFactorType(c)).has_value();
}

/// The call stores the factors' type if it can, and otherwise f32.
static SmallVector<Node *> foldIntoCall(Graph &graph, Contraction &c) {
  const VendorLibrary &library = *c.call->library;
  std::optional<LibraryEpilogue> found =
      growLibraryEpilogue(graph, c, library, getFactorType(c));
  if (!found)
    found = growLibraryEpilogue(graph, c, library, c.start->getElementType());
  if (found->addend) {
    c.buffered.push_back(found->addend);
    c.call->addend = graph[found->addend->get()].view;
  }
  c.call->activation = found->activation;
  return found->nodes;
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
  for (Node *node : foldColumnOps(graph, c))
    node->isInEpilogue = true;
  SmallVector<Node *> nodes =
      c.call ? foldIntoCall(graph, c)
             : growEpilogue(graph, *c.start, [](auto) { return true; });
  c.end = nodes.pop_back_val();
  for (Node *node : nodes)
    node->isInEpilogue = true;
}
