//===- Attention.cpp - Two products with a softmax between them -----------===//

#include "Attention.h"

#include "Constants.h"
#include "Rows.h"
#include "SharedTiles.h"
#include "mlir/Analysis/SliceAnalysis.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Bound the ops that a kernel computes for each score.
static constexpr size_t kMaxLogitOps = 48, kMaxMaskOps = 48;

/// For a tensor with one element for each row.
static constexpr unsigned kNoKeys = UINT_MAX;

namespace {
/// A node that is as large as the scores, with its dimensions along the queries
/// and the keys. There is none for a single query.
struct Matrix {
  Node *node = nullptr;
  std::optional<unsigned> queries = std::nullopt;
  unsigned keys = kNoKeys;
};

/// A value in the body of the op that makes a matrix.
struct Term {
  Matrix at;
  Value scalar = nullptr;
};

class Matcher {
public:
  Matcher(Graph &graph, Contraction &c) : graph(graph), c(c) {}
  bool match();

  Attention found;

private:
  linalg::GenericOp getMap(const Node &node);
  std::optional<Matrix> follow(const Matrix &from, OpOperand &use);
  Matrix skipCasts(Matrix matrix);
  OpOperand *findOperand(Value scalar);
  Term getElement(const Matrix &matrix);
  template <typename Op>
  Op findOp(Term &term);
  Matrix readWhole(const Matrix &user, Value scalar);
  Node *readPerRow(const Matrix &user, Value scalar);
  Operation *matchReduction(Node *node, const Matrix &input);
  Node *findRowMask(const Matrix &user, Value scalar);
  bool matchSoftmax(Matrix weights, Matrix &logits);
  bool findScores(const Matrix &matrix, bool isPermuted = false);
  bool matchScores(const Matrix &matrix);
  void findMasks();

  Graph &graph;
  Contraction &c;
  /// The uses by which the nodes that were found read each other.
  DenseSet<OpOperand *> known;
  DenseSet<Node *> deadEnds;
  /// Whether each node was first reached through a transpose.
  DenseMap<Node *, bool> permuted;
  size_t visits = 0;
};
} // namespace

/// Whether `op` rounds so little that the kernel may do that at another step.
static bool roundsMildly(Operation *op) {
  auto rounding = dyn_cast_or_null<arith::TruncFOp>(op);
  return rounding && !rounding.getRoundingmode() &&
         rounding.getType().getIntOrFloatBitWidth() >= 16;
}

/// The op of `node`, if that is elementwise, and in the order of its result.
linalg::GenericOp Matcher::getMap(const Node &node) {
  auto op = node.value.getDefiningOp<linalg::GenericOp>();
  return op && graph.owns(op) && node.kind != Node::Reduction &&
                 op->getNumResults() == 1
             ? op
             : nullptr;
}

/// The operand of `use`, if each of its elements makes one of `from`.
std::optional<Matrix> Matcher::follow(const Matrix &from, OpOperand &use) {
  if (!isa<RankedTensorType>(use.get().getType()) ||
      !graph.owns(use.getOwner()))
    return std::nullopt;
  Node &source = graph[use.get()];
  if (product(source.shape) != product(from.node->shape))
    return std::nullopt;
  auto translate = [&](unsigned dimension) -> std::optional<unsigned> {
    if (linalg::GenericOp op = getMap(*from.node))
      return op.getMatchingIndexingMap(&use).getResultPosition(
          op.getIndexingMapsArray().back().getResult(dimension));
    for (const ReshapeGroup &group :
         matchReshape(source.shape, from.node->shape))
      if (dimension - group.to < group.numTo)
        for (unsigned i = group.from; i < group.from + group.numFrom; ++i)
          if (source.shape[i] == from.node->shape[dimension] &&
              source.shape[i] ==
                  product(
                      ArrayRef(source.shape).slice(group.from, group.numFrom)))
            return i;
    return std::nullopt;
  };
  linalg::GenericOp op = getMap(*from.node);
  if (op ? !op.payloadUsesValueFromOperand(&use) ||
               !op.getMatchingIndexingMap(&use).isProjectedPermutation(true)
         : !isReshape(use.getOwner()) || isa<RelayoutOp>(use.getOwner()) ||
               use.getOperandNumber() != 0)
    return std::nullopt;
  std::optional<unsigned> keys = translate(from.keys), queries;
  if (from.queries)
    queries = translate(*from.queries);
  if (!keys || queries.has_value() != from.queries.has_value())
    return std::nullopt;
  return Matrix{&source, queries, *keys};
}

/// The operand whose element `scalar` is in the body of a generic, or a wider
/// copy of it.
OpOperand *Matcher::findOperand(Value scalar) {
  if (auto widening = scalar.getDefiningOp<arith::ExtFOp>())
    scalar = widening.getIn();
  auto argument = dyn_cast<BlockArgument>(scalar);
  auto op =
      argument ? dyn_cast<linalg::GenericOp>(argument.getOwner()->getParentOp())
               : nullptr;
  OpOperand *use = op ? op.getMatchingOpOperand(argument) : nullptr;
  return use && isa<RankedTensorType>(use->get().getType()) ? use : nullptr;
}

/// Nothing, unless an elementwise op that cannot fail makes `matrix`.
Term Matcher::getElement(const Matrix &matrix) {
  linalg::GenericOp op = matrix.node ? getMap(*matrix.node) : nullptr;
  if (!op || llvm::any_of(*op.getBody(), llvm::IsaPred<cf::AssertOp>))
    return {};
  return {matrix, op.getBody()->back().getOperand(0)};
}

/// The op that gives `term`, if it is of this kind. It may be in the body of an
/// operand, to which `term` then moves. Changes of precision do not count.
template <typename Op>
Op Matcher::findOp(Term &term) {
  while (term.scalar) {
    Operation *op = term.scalar.getDefiningOp();
    if (isa_and_present<arith::ExtFOp>(op) || roundsMildly(op))
      term.scalar = op->getOperand(0);
    else if (!op)
      term = getElement(readWhole(term.at, term.scalar));
    else
      return op->getParentOp() == term.at.node->getOp() ? dyn_cast<Op>(op)
                                                        : nullptr;
  }
  return nullptr;
}

/// Passes reshapes, copies and changes of precision.
Matrix Matcher::skipCasts(Matrix matrix) {
  while (true) {
    found.nodes.insert(matrix.node);
    Operation *op = matrix.node->getOp();
    OpOperand *use = op && isReshape(op) ? &op->getOpOperand(0) : nullptr;
    if (Value element = getElement(matrix).scalar) {
      Operation *last = element.getDefiningOp();
      use = findOperand(roundsMildly(last) ? last->getOperand(0) : element);
    }
    std::optional<Matrix> next = use ? follow(matrix, *use) : std::nullopt;
    if (!next)
      return matrix;
    known.insert(use);
    matrix = *next;
  }
}

/// The loops by which `map` indexes `shape`, but for those of size one.
static SmallVector<AffineExpr>
getRealIndices(AffineMap map, ArrayRef<Size> shape,
               std::optional<unsigned> without = {}) {
  SmallVector<AffineExpr> indices;
  for (auto [i, index] : llvm::enumerate(map.getResults()))
    if (shape[i] != 1 && without != i)
      indices.push_back(index);
  return indices;
}

/// The operand of `user` that gives `scalar`, if it has the same indices.
Matrix Matcher::readWhole(const Matrix &user, Value scalar) {
  OpOperand *use = findOperand(scalar);
  std::optional<Matrix> next = use ? follow(user, *use) : std::nullopt;
  if (!next || next->node->shape != user.node->shape)
    return {};
  linalg::GenericOp op = getMap(*user.node);
  if (getRealIndices(op.getMatchingIndexingMap(use), next->node->shape) !=
      getRealIndices(op.getIndexingMapsArray().back(), user.node->shape))
    return {};
  known.insert(use);
  found.nodes.insert(next->node);
  return *next;
}

/// What gives `scalar` to `user`, if it has an element for each row, in order.
Node *Matcher::readPerRow(const Matrix &user, Value scalar) {
  OpOperand *use = findOperand(scalar);
  if (!use)
    return nullptr;
  linalg::GenericOp op = getMap(*user.node);
  Node *node = &graph[use->get()];
  // A broadcast may be an op of its own.
  if (linalg::GenericOp copy = getMap(*node); copy &&
                                              node->shape == user.node->shape &&
                                              user.keys < node->shape.size()) {
    Matrix whole = readWhole(user, scalar);
    return whole.node ? readPerRow(whole, copy.getBody()->back().getOperand(0))
                      : nullptr;
  }
  if (getRealIndices(op.getMatchingIndexingMap(use), node->shape) !=
      getRealIndices(op.getIndexingMapsArray().back(), user.node->shape,
                     user.keys))
    return nullptr;
  while (true) {
    known.insert(use);
    found.nodes.insert(node);
    Operation *source = node->getOp();
    if (!source || !graph.owns(source) || !isReshape(source))
      return node;
    use = &source->getOpOperand(0);
    node = &graph[use->get()];
  }
}

/// The combiner of `node`, if that reduces each row of `input`.
Operation *Matcher::matchReduction(Node *node, const Matrix &input) {
  if (!node || node->kind != Node::Reduction)
    return nullptr;
  auto op = cast<linalg::GenericOp>(node->getOp());
  Operation *combiner = findCombiner(op);
  if (!combiner || combiner->getNumOperands() != 2 ||
      !isa_and_present<FloatAttr>(getSplat(graph, graph[op.getOutputs()[0]])))
    return nullptr;
  OpOperand *use = findOperand(combiner->getOperand(
      combiner->getOperand(0) == op.getRegionOutputArgs()[0]));
  if (!use || use->get() != input.node->value)
    return nullptr;
  AffineMap read = op.getMatchingIndexingMap(use);
  if (!read.isProjectedPermutation(true) ||
      product(graph.getLoopSizes(op)) != product(input.node->shape) ||
      getRealIndices(read, input.node->shape, input.keys) !=
          getRealIndices(op.getIndexingMapsArray().back(), node->shape))
    return nullptr;
  known.insert(use);
  return combiner;
}

/// What gives `scalar` to `user`, if it is the same for all keys, and does not
/// come from a product.
Node *Matcher::findRowMask(const Matrix &user, Value scalar) {
  OpOperand *use = findOperand(scalar);
  linalg::GenericOp op = getMap(*user.node);
  if (!use || getSplat(graph, graph[use->get()]))
    return nullptr;
  AffineMap map = op.getMatchingIndexingMap(use);
  if (!map.isProjectedPermutation(true) ||
      map.isFunctionOfDim(
          op.getIndexingMapsArray().back().getDimPosition(user.keys)))
    return nullptr;
  SetVector<Operation *> sources;
  sources.insert(use->get().getDefiningOp());
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!graph.owns(sources[i]))
      continue;
    if (isSumOfProducts(graph, sources[i]))
      return nullptr;
    for (Value operand : sources[i]->getOperands())
      sources.insert(operand.getDefiningOp());
  }
  return &graph[use->get()];
}

bool Matcher::matchSoftmax(Matrix weights, Matrix &logits) {
  auto getInitial = [&](Node *reduction) {
    auto op = cast<linalg::GenericOp>(reduction->getOp());
    return cast<FloatAttr>(getSplat(graph, graph[op.getOutputs()[0]]));
  };
  auto getConstant = [&](Value scalar) {
    Attribute value;
    if (OpOperand *use = findOperand(scalar))
      value = getSplat(graph, graph[use->get()]);
    else
      matchPattern(scalar, m_Constant(&value));
    return value;
  };
  Term weight = getElement(skipCasts(weights));
  Node *isEmpty = nullptr, *total = nullptr;
  if (auto choice = findOp<arith::SelectOp>(weight)) {
    found.isZeroed = findRowMask(weight.at, choice.getCondition());
    if (!found.isZeroed)
      isEmpty = readPerRow(weight.at, choice.getCondition());
    if (!(isEmpty || found.isZeroed) ||
        !isZero(getConstant(choice.getTrueValue())))
      return false;
    weight.scalar = choice.getFalseValue();
  }
  Matrix powers;
  if (auto quotient = findOp<arith::DivFOp>(weight)) {
    powers = readWhole(weight.at, quotient.getLhs());
    total = readPerRow(weight.at, quotient.getRhs());
  } else if (auto product = findOp<arith::MulFOp>(weight)) {
    // TOSA multiplies by the reciprocal.
    powers = readWhole(weight.at, product.getLhs());
    Term inverse = getElement({readPerRow(weight.at, product.getRhs())});
    auto reciprocal = inverse.scalar
                          ? inverse.scalar.getDefiningOp<arith::DivFOp>()
                          : nullptr;
    if (reciprocal && matchPattern(reciprocal.getLhs(), m_OneFloat()))
      total = readPerRow(inverse.at, reciprocal.getRhs());
  }
  Term shifted = getElement(powers);
  auto power = findOp<math::ExpOp>(shifted);
  if (!power ||
      !isa_and_present<arith::AddFOp>(matchReduction(total, powers)) ||
      !isZero(getInitial(total)))
    return false;
  shifted.scalar = power.getOperand();
  auto difference = findOp<arith::SubFOp>(shifted);
  if (!difference)
    return false;
  logits = readWhole(shifted.at, difference.getLhs());
  Node *greatest = readPerRow(shifted.at, difference.getRhs());
  Operation *maximum = logits.node ? matchReduction(greatest, logits) : nullptr;
  if (!isa_and_present<arith::MaximumFOp, arith::MaxNumFOp>(maximum))
    return false;
  found.maximum = isa<arith::MaximumFOp>(maximum)
                      ? gpu::AllReduceOperation::MAXIMUMF
                      : gpu::AllReduceOperation::MAXNUMF;
  // Where the maximum starts cancels, unless it is all that remains.
  APFloat start = getInitial(greatest).getValue();
  if (start.isPosInfinity() ||
      (start.isNaN() && isa<arith::MaximumFOp>(maximum)))
    return false;
  if (!isEmpty)
    return true;

  Term row = getElement({isEmpty});
  auto test = row.scalar ? row.scalar.getDefiningOp<arith::CmpFOp>() : nullptr;
  auto least =
      test ? dyn_cast_or_null<FloatAttr>(getConstant(test.getRhs())) : nullptr;
  found.zeroesEmptyRows = true;
  return least && least.getValue().isNegInfinity() && start.isNegInfinity() &&
         isa<arith::MaximumFOp>(maximum) &&
         test.getPredicate() == arith::CmpFPredicate::OEQ &&
         readPerRow(row.at, test.getLhs()) == greatest;
}

bool Matcher::matchScores(const Matrix &matrix) {
  auto op = cast<linalg::GenericOp>(matrix.node->getOp());
  auto decision = findDecision<ProductOp>(matrix.node->value);
  AffineMap own = op.getIndexingMapsArray().back();
  auto varies = [&](OpOperand *use, unsigned dimension) {
    return op.getMatchingIndexingMap(use).isFunctionOfDim(
        own.getDimPosition(dimension));
  };
  if (decision ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
      !isa<FloatType>(matrix.node->getElementType()) ||
      matrix.node->getElementType().isF64())
    return false;
  std::optional<Contraction> scores = matchContraction(
      graph, op, /*isSwapped=*/varies(op.getDpsInputOperand(0), matrix.keys));
  if (!scores || scores->initial || !scores->bias.empty() ||
      varies(scores->leftOperand, matrix.keys) ||
      (matrix.queries && varies(scores->rightOperand, *matrix.queries)))
    return false;
  matchSharedTiles(graph, *scores, Copies::Refuse);
  found.scores = std::move(*scores);
  return true;
}

/// Whether the op of `use` may fail on some of its elements. The kernel also
/// computes scores that do not exist.
static bool mayFail(OpOperand &use) {
  auto op = dyn_cast<linalg::GenericOp>(use.getOwner());
  SetVector<Operation *> users;
  if (op)
    getForwardSlice(op.getMatchingBlockArgument(&use), &users);
  return llvm::any_of(users, [](Operation *user) {
    return !isPure(user) ||
           isa<tensor::ExtractOp, arith::RemSIOp, arith::RemUIOp>(user);
  });
}

/// Whether `matrix` is made elementwise from the scores.
bool Matcher::findScores(const Matrix &matrix, bool isPermuted) {
  Operation *op = matrix.node->getOp();
  if (!op || !graph.owns(op) || deadEnds.contains(matrix.node) ||
      ++visits > kMaxLogitOps)
    return false;
  // The kernel has only one score for each logit.
  auto [before, isNew] = permuted.try_emplace(matrix.node, isPermuted);
  if (!isNew && (isPermuted || before->second))
    return false;
  auto permutes = [&](OpOperand &use) {
    linalg::GenericOp map = getMap(*matrix.node);
    return map && getRealIndices(map.getMatchingIndexingMap(&use),
                                 graph[use.get()].shape) !=
                      getRealIndices(map.getIndexingMapsArray().back(),
                                     matrix.node->shape);
  };
  bool leadsThere = false;
  if (isSumOfProducts(graph, op)) {
    leadsThere = found.scores.op ? found.scores.op == op : matchScores(matrix);
  } else {
    for (OpOperand &use : op->getOpOperands())
      if (std::optional<Matrix> next = follow(matrix, use);
          next && !mayFail(use) &&
          findScores(*next, isPermuted || permutes(use))) {
        known.insert(&use);
        leadsThere = true;
      }
  }
  if (leadsThere)
    found.nodes.insert(matrix.node);
  else
    deadEnds.insert(matrix.node);
  return leadsThere;
}

void Matcher::findMasks() {
  Size area = c.sums[0].size * (c.rows.empty() ? 1 : c.rows.back().size);
  auto addInputs = [&](Node *user) {
    user->getOp()->walk([&](Operation *op) {
      for (Value operand : op->getOperands()) {
        Node *node = isa<RankedTensorType>(operand.getType()) ? &graph[operand]
                                                              : nullptr;
        if (node && (node->kind == Node::Map || node->kind == Node::Alias) &&
            !found.nodes.contains(node) && found.masks.size() < kMaxMaskOps &&
            product(node->shape).divide(area))
          found.masks.insert(node);
      }
    });
  };
  if (c.rows.empty())
    return;
  for (Node *node : found.nodes)
    if (node->getOp() != found.scores.op)
      addInputs(node);
  for (size_t i = 0; i < found.masks.size(); ++i)
    addInputs(found.masks[i]);
}

bool Matcher::match() {
  Node &left = graph[c.leftOperand->get()];
  AffineMap map = c.op.getMatchingIndexingMap(c.leftOperand);
  auto find = [&](const Contraction::Loop &loop) {
    return map.getResultPosition(
        getAffineDimExpr(loop.position, map.getContext()));
  };
  Type type = getElementTypeOrSelf(c.op.getResult(0));
  if (c.sums.size() != 1 || !isa<FloatType>(type) || type.isF64() ||
      !map.isProjectedPermutation(true) || !find(c.sums[0]) ||
      (!c.rows.empty() && !find(c.rows.back())) ||
      map.isFunctionOfDim(c.columns.position))
    return false;
  known.insert(c.leftOperand);
  Matrix logits;
  if (!matchSoftmax({&left, c.rows.empty() ? std::nullopt : find(c.rows.back()),
                     *find(c.sums[0])},
                    logits) ||
      !findScores(logits))
    return false;
  found.logits = logits.node;
  findMasks();
  return llvm::all_of(found.nodes, [&](Node *node) {
    return !node->isStored && !node->getElementType().isF64() &&
           llvm::all_of(getReads(graph, *node),
                        [&](OpOperand *use) { return known.contains(use); });
  });
}

bool disc_ral::matchAttention(Graph &graph, Contraction &c) {
  Matcher matcher(graph, c);
  if (!matcher.match())
    return false;
  c.buffered = matcher.found.scores.buffered;
  c.buffered.push_back(findBufferedUse(graph, c.rightOperand));
  c.attention = std::make_shared<Attention>(std::move(matcher.found));
  return true;
}
