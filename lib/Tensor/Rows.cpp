//===- Rows.cpp - How a warp takes a row of a tensor ----------------------===//

#include "Rows.h"

#include "Contraction.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// A shorter row would leave most lanes idle.
static constexpr int64_t kMinRowSize = 16, kMinGpuRowSize = 3;
/// One thread does better with fewer terms that are not adjacent.
static constexpr int64_t kMinTerms = 64;
/// Bounds the search for the reduction that gives a row its length.
static constexpr size_t kMaxSources = 32;

static std::optional<gpu::AllReduceOperation> getReductionKind(Operation *op) {
  using Kind = gpu::AllReduceOperation;
  return TypeSwitch<Operation *, std::optional<Kind>>(op)
      .Case<arith::AddFOp, arith::AddIOp>([](auto) { return Kind::ADD; })
      .Case<arith::MulFOp, arith::MulIOp>([](auto) { return Kind::MUL; })
      .Case([](arith::AndIOp) { return Kind::AND; })
      .Case([](arith::OrIOp) { return Kind::OR; })
      .Case([](arith::XOrIOp) { return Kind::XOR; })
      .Case([](arith::MaximumFOp) { return Kind::MAXIMUMF; })
      .Case([](arith::MinimumFOp) { return Kind::MINIMUMF; })
      .Case([](arith::MaxNumFOp) { return Kind::MAXNUMF; })
      .Case([](arith::MinNumFOp) { return Kind::MINNUMF; })
      .Case([](arith::MaxSIOp) { return Kind::MAXSI; })
      .Case([](arith::MinSIOp) { return Kind::MINSI; })
      .Case([](arith::MaxUIOp) { return Kind::MAXUI; })
      .Case([](arith::MinUIOp) { return Kind::MINUI; })
      .Default([](Operation *) { return std::nullopt; });
}

static bool isShort(const Size &size) {
  return size.getConstant().value_or(kMinRowSize) < kMinRowSize;
}

static Size countTerms(Graph &graph, linalg::GenericOp op) {
  return product(permute(graph.getLoopSizes(op), getReducedLoops(op, 0)));
}

Operation *disc_ral::findCombiner(linalg::GenericOp op) {
  Value running = op.getRegionOutputArgs()[0];
  Operation *combiner = op.getBody()->back().getOperand(0).getDefiningOp();
  return op->getNumResults() == 1 && running.hasOneUse() &&
                 *running.user_begin() == combiner && combiner->hasOneUse()
             ? combiner
             : nullptr;
}

/// Matches a reduction whose terms may be combined in any order.
static std::optional<RowReduction> matchCombiner(const Node &node) {
  auto op = node.value.getDefiningOp<linalg::GenericOp>();
  // Upstream's neutral elements are infinities, which most 8-bit floats lack.
  if (node.kind != Node::Reduction || !node.getElementType().isIntOrFloat() ||
      node.getElementType().isFloat(8))
    return std::nullopt;
  Operation *combiner = findCombiner(op);
  if (!combiner)
    return std::nullopt;
  std::optional<gpu::AllReduceOperation> kind = getReductionKind(combiner);
  if (!kind)
    return std::nullopt;
  return RowReduction{getReducedLoops(op, 0).back(), combiner, *kind};
}

std::optional<RowReduction> disc_ral::matchRowReduction(Graph &graph,
                                                        const Node &node) {
  std::optional<RowReduction> row = matchCombiner(node);
  if (!row)
    return std::nullopt;
  auto op = cast<linalg::GenericOp>(node.getOp());
  // The input with the most dimensions decides.
  SmallVector<OpOperand *> inputs = op.getDpsInputOperands();
  auto *largest = llvm::max_element(inputs, [&](OpOperand *a, OpOperand *b) {
    return op.getRank(a) < op.getRank(b);
  });
  if (inputs.empty() || op.getRank(*largest) == 0)
    return std::nullopt;
  const Node &input = graph[(*largest)->get()];
  auto loop = dyn_cast<AffineDimExpr>(
      op.getMatchingIndexingMap(*largest).getResult(input.innermost));
  if (!loop || !llvm::is_contained(getReducedLoops(op, 0), loop.getPosition()))
    return std::nullopt;
  if (!sharesTiles(op)) {
    if (isShort(input.shape[input.innermost]))
      return std::nullopt;
  } else if (Size terms = countTerms(graph, op); isShort(terms)) {
    // A GPU takes all the reduced dimensions as one. Its threads would load a
    // short row's sectors again and again, unless they are in the cache anyway.
    if (*terms.getConstant() < kMinGpuRowSize ||
        product(input.shape) != product(graph.getLoopSizes(op)))
      return std::nullopt;
  }
  row->loop = loop.getPosition();
  return row;
}

std::optional<RowReduction> disc_ral::matchLongReduction(Graph &graph,
                                                         const Node &node) {
  if (std::optional<RowReduction> row = matchRowReduction(graph, node))
    return row;
  std::optional<RowReduction> any = matchCombiner(node);
  if (!any)
    return std::nullopt;
  Size terms = countTerms(graph, cast<linalg::GenericOp>(node.getOp()));
  return terms.getConstant().value_or(kMinTerms) >= kMinTerms ? any
                                                              : std::nullopt;
}

SmallVector<unsigned> disc_ral::getLaneDimensions(Graph &graph,
                                                  const Node &node) {
  if (node.shape.empty() || matchRowReduction(graph, node))
    return {};
  SmallVector<unsigned> lanes{node.innermost};
  Size columns = node.shape[node.innermost];
  if (node.paddedSize != columns)
    return lanes;
  for (unsigned i = node.shape.size(); i-- > 0 && isShort(columns);) {
    if (i == node.innermost)
      continue;
    lanes.insert(lanes.begin(), i);
    columns = columns * node.shape[i];
  }
  return lanes;
}

SmallVector<unsigned> disc_ral::getRowDimensions(Graph &graph,
                                                 const Node &node) {
  SmallVector<unsigned> lanes = getLaneDimensions(graph, node);
  if (lanes.empty() || node.kind != Node::Map || node.multiple != 1)
    return lanes;
  SetVector<const Node *> sources;
  sources.insert(&node);
  for (size_t i = 0; i < sources.size() && i < kMaxSources; ++i) {
    const Node &source = *sources[i];
    if (source.kind != Node::Reduction) {
      for (Value operand : source.getOp()->getOperands())
        if (isa<RankedTensorType>(operand.getType()) &&
            graph.owns(operand.getDefiningOp()) && !graph[operand].isStored)
          sources.insert(&graph[operand]);
      continue;
    }
    if (!matchRowReduction(graph, source))
      continue;
    SmallVector<unsigned> row{node.innermost};
    Size count = product(source.shape) * node.shape[node.innermost];
    for (unsigned d = node.shape.size();
         d-- > 0 && count != product(node.shape);) {
      if (d == node.innermost)
        continue;
      row.insert(row.begin(), d);
      count = count * node.shape[d];
    }
    return count == product(node.shape) ? row : lanes;
  }
  return lanes;
}
