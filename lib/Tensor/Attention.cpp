//===- Attention.cpp - Two products with a softmax between them -----------===//

#include "Attention.h"

#include "Constants.h"
#include "Rows.h"
#include "SharedTiles.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Bound the ops that a kernel computes for each score.
static constexpr size_t kMaxLogitOps = 48, kMaxMaskOps = 48;

namespace {
/// A node that is as large as the scores, with its dimensions along the queries
/// and the keys. There is none for a single query.
struct Matrix {
  Node *node = nullptr;
  std::optional<unsigned> queries;
  unsigned keys = 0;
};

class Matcher {
public:
  Matcher(Graph &graph, Contraction &c) : graph(graph), c(c) {}
  bool match();

  Attention found;

private:
  linalg::GenericOp getMap(const Node &node);
  std::optional<Matrix> follow(const Matrix &from, OpOperand &use);
  Matrix skipCasts(Matrix matrix, bool mayNarrow);
  OpOperand *findOperand(Value scalar);
  template <typename Op>
  Op getOnlyOp(const Node *node);
  Matrix readWhole(const Matrix &user, Value scalar);
  Node *readPerRow(const Matrix &user, Value scalar);
  Operation *matchReduction(Node *node, const Matrix &input);
  bool matchSoftmax(Matrix weights, Matrix &logits);
  bool findScores(const Matrix &matrix);
  bool matchScores(const Matrix &matrix);
  void findMasks();

  Graph &graph;
  Contraction &c;
  /// The uses by which the nodes that were found read each other.
  DenseSet<OpOperand *> known;
  DenseSet<Node *> deadEnds;
  size_t visits = 0;
};
} // namespace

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

/// The op that gives the elements of `node`, if it does nothing else but widen
/// its operands.
template <typename Op>
Op Matcher::getOnlyOp(const Node *node) {
  linalg::GenericOp op = node ? getMap(*node) : nullptr;
  if (!op || llvm::any_of(*op.getBody(), llvm::IsaPred<cf::AssertOp>))
    return nullptr;
  auto last = op.getBody()->back().getOperand(0).template getDefiningOp<Op>();
  return last && last->getBlock() == op.getBody() ? last : nullptr;
}

/// Passes reshapes, copies and changes of precision.
Matrix Matcher::skipCasts(Matrix matrix, bool mayNarrow) {
  while (true) {
    found.nodes.insert(matrix.node);
    Operation *op = matrix.node->getOp();
    OpOperand *use = op && isReshape(op) ? &op->getOpOperand(0) : nullptr;
    if (auto narrowing = getOnlyOp<arith::TruncFOp>(matrix.node);
        narrowing && mayNarrow)
      use = findOperand(narrowing.getIn());
    else if (linalg::GenericOp map = getMap(*matrix.node))
      use = findOperand(map.getBody()->back().getOperand(0));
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
  weights = skipCasts(weights, /*mayNarrow=*/true);
  Node *isEmpty = nullptr;
  if (auto choice = getOnlyOp<arith::SelectOp>(weights.node)) {
    isEmpty = readPerRow(weights, choice.getCondition());
    if (!isEmpty || !isZero(getConstant(choice.getTrueValue())))
      return false;
    weights = readWhole(weights, choice.getFalseValue());
  }
  auto quotient = getOnlyOp<arith::DivFOp>(weights.node);
  if (!quotient)
    return false;
  Matrix powers = readWhole(weights, quotient.getLhs());
  Node *total = readPerRow(weights, quotient.getRhs());
  auto power = getOnlyOp<math::ExpOp>(powers.node);
  if (!power ||
      !isa_and_present<arith::AddFOp>(matchReduction(total, powers)) ||
      !isZero(getInitial(total)))
    return false;
  Matrix shifted = readWhole(powers, power.getOperand());
  auto difference = getOnlyOp<arith::SubFOp>(shifted.node);
  if (!difference)
    return false;
  logits = readWhole(shifted, difference.getLhs());
  Node *greatest = readPerRow(shifted, difference.getRhs());
  Operation *maximum = logits.node ? matchReduction(greatest, logits) : nullptr;
  if (!isa_and_present<arith::MaximumFOp, arith::MaxNumFOp>(maximum))
    return false;
  found.maximum = isa<arith::MaximumFOp>(maximum)
                      ? gpu::AllReduceOperation::MAXIMUMF
                      : gpu::AllReduceOperation::MAXNUMF;
  found.leastMaximum = getInitial(greatest);
  if (!isEmpty)
    return true;

  auto test = getOnlyOp<arith::CmpFOp>(isEmpty);
  auto least =
      test ? dyn_cast_or_null<FloatAttr>(getConstant(test.getRhs())) : nullptr;
  found.zeroesEmptyRows = true;
  return least && least.getValue().isNegInfinity() &&
         found.leastMaximum.getValue().isNegInfinity() &&
         isa<arith::MaximumFOp>(maximum) &&
         test.getPredicate() == arith::CmpFPredicate::OEQ &&
         readPerRow({isEmpty, std::nullopt, UINT_MAX}, test.getLhs()) ==
             greatest;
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

/// Whether `matrix` is made elementwise from the scores.
bool Matcher::findScores(const Matrix &matrix) {
  Operation *op = matrix.node->getOp();
  if (!op || !graph.owns(op) || deadEnds.contains(matrix.node) ||
      ++visits > kMaxLogitOps)
    return false;
  bool leadsThere = false;
  if (isSumOfProducts(graph, op)) {
    leadsThere = found.scores.op ? found.scores.op == op : matchScores(matrix);
  } else {
    for (OpOperand &use : op->getOpOperands())
      if (std::optional<Matrix> next = follow(matrix, use);
          next && findScores(*next)) {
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
