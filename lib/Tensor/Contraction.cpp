//===- Contraction.cpp - Matmuls and convolutions -------------------------===//
//
// Both are recognised by their strides, whatever op they were written as.
//
//===----------------------------------------------------------------------===//

#include "Library.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Loop = Contraction::Loop;

AffineExpr disc_ral::findChannelLoop(linalg::GenericOp op) {
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 ||
      op.getIndexingMapsArray()[0].isProjectedPermutation(true))
    return nullptr;
  FailureOr<linalg::ConvolutionDimensions> dims =
      linalg::inferConvolutionDims(op);
  if (failed(dims))
    return nullptr;
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  for (ArrayRef<unsigned> loops : {dims->outputChannel, dims->depth})
    if (!loops.empty() && ranges[loops.back()] != 1)
      return getAffineDimExpr(loops.back(), op.getContext());
  return nullptr;
}

static bool isSumOfProducts(linalg::GenericOp op) {
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1)
    return false;
  Block &body = *op.getBody();
  Type type = body.getArgument(2).getType();
  return (type.isF32() || type.isF64()) && body.getOperations().size() == 3 &&
         linalg::detail::isContractionBody(
             body, [](Operation *first, Operation *second) {
               return isa<arith::MulFOp>(first) && isa<arith::AddFOp>(second);
             });
}

bool Contraction::hasConstantWeights() const {
  auto isStatic = [](const Loop &loop) {
    return loop.size.getConstant() && loop.right.getConstant();
  };
  return right.base->constant && right.offset.getConstant() &&
         isStatic(columns) && llvm::all_of(outer, isStatic) &&
         llvm::all_of(sums, isStatic);
}

bool Contraction::isPlainConvolution() const {
  return leftOperand->getOperandNumber() == 0 && hasConstantWeights() &&
         outer.empty() &&
         findChannelLoop(op) ==
             getAffineDimExpr(columns.position, op->getContext());
}

/// Sorts the loops of `c.op` by how its operands vary along them.
static bool classifyLoops(Graph &graph, Contraction &c) {
  std::optional<View> left = graph.getLoopView(*c.leftOperand);
  std::optional<View> right = graph.getLoopView(*c.rightOperand);
  if (!left || !right)
    return false;
  c.left = *left;
  c.right = *right;
  c.outer = c.rows = c.sums = {};
  Shape sizes = graph.getLoopSizes(c.op);
  auto getLoop = [&](unsigned i) {
    return Loop{i, sizes[i], left->strides[i], right->strides[i]};
  };

  const Node &result = graph[c.op.getResult(0)];
  std::optional<Loop> columns;
  bool isInnermost = false;
  for (auto [i, index] :
       llvm::enumerate(c.op.getIndexingMapsArray().back().getResults())) {
    if (result.shape[i] == 1)
      continue;
    Loop loop = getLoop(cast<AffineDimExpr>(index).getPosition());
    if (loop.right == 0) {
      c.rows.push_back(loop);
    } else if (loop.left != 0 || isInnermost) {
      c.outer.push_back(loop);
    } else {
      if (columns)
        c.outer.push_back(*columns);
      columns = loop;
      isInnermost = i == result.innermost;
    }
  }
  if (!columns)
    return false;
  c.columns = *columns;

  for (unsigned i : getReducedLoops(c.op, 0))
    if (sizes[i] != 1)
      c.sums.push_back(getLoop(i));
  // The innermost loop takes the left operand's shortest steps.
  llvm::sort(c.sums, [](const Loop &a, const Loop &b) {
    return std::pair(a.left.getConstant().value_or(INT64_MAX), b.position) >
           std::pair(b.left.getConstant().value_or(INT64_MAX), a.position);
  });
  return true;
}

static Target::Tile chooseTile(const Contraction &c, Target::Tile tile,
                               Type element) {
  if (element.isF64())
    (tile.groups > 1 ? tile.groups : tile.lanes) /= 2;
  std::optional<int64_t> columns = c.columns.size.getConstant();
  // A narrower tile loads more for each product, so it must save a lot.
  if (tile.groups > 1 && columns &&
      llvm::alignTo(*columns, tile.lanes) * 8 <
          llvm::alignTo(*columns, tile.getWidth()) * 7)
    tile = {tile.lanes, 1, 8};
  Size rows = 1;
  for (const Loop &loop : c.rows)
    rows = rows * loop.size;
  if (int64_t count = rows.getConstant().value_or(0); count > 0)
    tile.rows = llvm::divideCeil(count, llvm::divideCeil(count, tile.rows));
  return tile;
}

/// A kernel reads whole panels of the right operand, with adjacent columns.
static bool prepareRightOperand(Graph &graph, Contraction &c) {
  if (c.hasConstantWeights() ||
      (c.columns.right == 1 && c.columns.size.divide(c.tile.getWidth())))
    return true;
  std::optional<unsigned> dimension =
      c.op.getMatchingIndexingMap(c.rightOperand)
          .getResultPosition(
              getAffineDimExpr(c.columns.position, c.op.getContext()));
  if (!dimension)
    return false;
  unsigned columns = c.columns.position;
  graph.insertCopy(*c.rightOperand, *dimension, c.tile.getWidth());
  return classifyLoops(graph, c) && c.columns.position == columns &&
         c.columns.right == 1;
}

static std::unique_ptr<Contraction>
matchContraction(Graph &graph, linalg::GenericOp op, const Target &target) {
  auto c = std::make_unique<Contraction>();
  c->op = op;
  c->leftOperand = op.getDpsInputOperand(0);
  c->rightOperand = op.getDpsInputOperand(1);
  if (llvm::any_of(op.getDpsInputs(), [](Value input) {
        return !isa<TensorType>(input.getType());
      }))
    return nullptr;
  auto isConstant = [&](OpOperand *operand) -> bool {
    return graph[operand->get()].view.base->constant != nullptr;
  };
  if (isConstant(c->leftOperand) && !isConstant(c->rightOperand))
    std::swap(c->leftOperand, c->rightOperand);
  if (!classifyLoops(graph, *c)) {
    std::swap(c->leftOperand, c->rightOperand);
    // The filter of a depthwise convolution has no columns, but its image does.
    if (findChannelLoop(op) || !classifyLoops(graph, *c))
      return nullptr;
  }
  findInitialValue(graph, *c);
  if (std::unique_ptr<LibraryCall> call = matchLibraryCall(graph, *c, target)) {
    call->input.view.base->isStored = c->right.base->isStored = true;
    c->call = graph.calls.emplace_back(std::move(call)).get();
    return c;
  }
  c->tile =
      chooseTile(*c, target.tile, graph[op.getResult(0)].getElementType());
  if (target.hasCpu && (c->winograd = matchWinograd(graph, *c))) {
    c->winograd->input->view.base->isStored = true;
    return c;
  }
  if (!prepareRightOperand(graph, *c))
    return nullptr;
  c->left.base->isStored = c->right.base->isStored = true;
  return c;
}

/// A depthwise convolution is a plain reduction, with a channel in each lane.
static void alignFilterWithLanes(Graph &graph, linalg::GenericOp op) {
  AffineExpr channels = findChannelLoop(op);
  OpOperand *filter = op.getDpsInputOperand(1);
  std::optional<unsigned> dimension =
      channels ? op.getMatchingIndexingMap(filter).getResultPosition(channels)
               : std::nullopt;
  if (dimension && graph[filter->get()].view.strides[*dimension] != 1)
    graph.insertCopy(*filter, *dimension);
}

void disc_ral::findContractions(Graph &graph, const Target &target) {
  for (Operation *op : graph.getOps()) {
    auto generic = dyn_cast<linalg::GenericOp>(op);
    if (!generic || graph.isDead(op) || !isSumOfProducts(generic) ||
        graph[op->getResult(0)].kind != Node::Reduction)
      continue;
    if (auto contraction = matchContraction(graph, generic, target))
      graph.contractions.push_back(std::move(contraction));
    else
      alignFilterWithLanes(graph, generic);
  }
  // Of two that are added together, the later one does the adding.
  for (const auto &contraction : llvm::reverse(graph.contractions))
    findEpilogue(graph, *contraction, target);
}
