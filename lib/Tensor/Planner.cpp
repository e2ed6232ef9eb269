//===- Planner.cpp - Decides which tensors are stored ---------------------===//
//
// A kernel stores one node, and computes all that it needs on the way. A warp
// takes a row of that node. What does not vary along the row is computed once,
// reductions included, so that a softmax or a layer norm is one kernel.
//
//===----------------------------------------------------------------------===//

#include "Attention.h"
#include "Fusions.h"
#include "LongChains.h"
#include "Rows.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// What costs no more than this is computed wherever it is needed.
static constexpr int64_t kMaxCheapCost = 5;
/// The most times that one kernel computes a node.
static constexpr size_t kMaxAccesses = 6;
/// Bounds a kernel's size, and the depth of the emitter's recursion.
static constexpr unsigned kMaxDepth = 64;

namespace {
/// One way in which a kernel reads a node.
struct Access {
  Node *kernel;
  /// A bit for each dimension whose index varies within the kernel's row.
  uint64_t varying;
  /// Equal for accesses that are known to have the same indices.
  size_t path = 0;
  /// Some elements are read more than once.
  bool repeats = false;
  /// Nothing can be computed ahead of the row, as under a condition.
  bool isPinned = false;
  unsigned depth = 0;
};

class Planner {
public:
  explicit Planner(Graph &graph)
      : graph(graph), isForGpu(sharesTiles(&graph.block.front())) {}
  void run();

private:
  int64_t getCost(const Node &node);
  bool mustStore(const Node &node, ArrayRef<Access> accesses);
  void record(Value tensor, Access access);
  void propagate(Node &node, Access access);
  void propagate(linalg::GenericOp op, const Node &node, const Access &access);

  Graph &graph;
  bool isForGpu;
  DenseSet<const Node *> withOneReduction;
  DenseMap<const Node *, SmallVector<Access, 2>> accesses;
  DenseMap<const Node *, int64_t> costs;
  /// The number of rows of each kernel.
  DenseMap<const Node *, Size> rows;
};
} // namespace

/// Roughly the instructions that one element takes, if nothing more is stored.
int64_t Planner::getCost(const Node &node) {
  if (node.view.base->isStored)
    return 1;
  if (auto found = costs.find(&node); found != costs.end())
    return found->second;
  Operation *op = node.getOp();
  int64_t cost = node.kind == Node::Reduction ? 100
                 : node.kind == Node::Alias   ? 0
                                              : !isa<linalg::GenericOp>(op);
  op->walk([&](Operation *nested) {
    if (nested != op && !nested->hasTrait<OpTrait::IsTerminator>())
      cost += isa<math::MathDialect>(nested->getDialect()) ||
                      isa<arith::DivFOp, tensor::ExtractOp>(nested)
                  ? 10
                  : 1;
    if (isa<tensor::EmptyOp, tensor::FromElementsOp>(nested))
      cost = 0;
    for (Value operand : nested->getOperands())
      if (isa<RankedTensorType>(operand.getType()))
        cost += getCost(graph[operand]);
  });
  return costs[&node] = std::min<int64_t>(cost, 100);
}

bool Planner::mustStore(const Node &node, ArrayRef<Access> accesses) {
  if (node.kind == Node::Alias || node.isInEpilogue ||
      isa<tensor::EmptyOp>(node.getOp()))
    return false;
  if (llvm::any_of(accesses,
                   [](const Access &a) { return a.depth > kMaxDepth; }))
    return true;
  if (isa<tensor::ConcatOp>(node.getOp()) &&
      node.getOp()->getNumOperands() >= kConcatGroupSize &&
      llvm::any_of(node.value.getUsers(), llvm::IsaPred<tensor::ConcatOp>))
    return true;
  if (getCost(node) <= kMaxCheapCost)
    return false;
  if (accesses.size() > kMaxAccesses ||
      llvm::any_of(accesses, [&](const Access &access) {
        return access.repeats || access.kernel != accesses[0].kernel;
      }))
    return true;
  if (node.kind != Node::Reduction)
    return false;
  auto isOncePerRow = [](const Access &access) {
    return access.varying == 0 && !access.isPinned;
  };
  if (isForGpu && matchLongReduction(graph, node)) {
    // A kernel either keeps rows on chip, or shares out one reduction.
    Node *kernel = accesses[0].kernel;
    if (withOneReduction.contains(kernel))
      return true;
    if (matchRowReduction(graph, node) && llvm::all_of(accesses, isOncePerRow))
      return false;
    if (accesses.size() > 1 || accesses[0].isPinned ||
        kernel->hasRowReduction || kernel->kind == Node::Reduction ||
        product(kernel->shape) != product(node.shape))
      return true;
    withOneReduction.insert(kernel);
    return false;
  }
  if (matchRowReduction(graph, node))
    return !llvm::all_of(accesses, isOncePerRow);
  return accesses.size() > 1 || accesses[0].isPinned ||
         isOncePerRow(accesses[0]);
}

void Planner::record(Value tensor, Access access) {
  if (!isa<RankedTensorType>(tensor.getType()))
    return;
  const Node &node = graph[tensor];
  for (auto [i, size] : llvm::enumerate(node.shape))
    if (size == 1)
      access.varying &= ~(uint64_t{1} << i);
  if (access.varying == 0 && !access.isPinned)
    access.repeats = product(node.shape) != rows.at(access.kernel);
  auto &known = accesses[&node];
  auto *same = llvm::find_if(known, [&](const Access &other) {
    return std::tie(other.kernel, other.varying, other.path, other.isPinned) ==
           std::tie(access.kernel, access.varying, access.path,
                    access.isPinned);
  });
  if (same == known.end()) {
    known.push_back(access);
    return;
  }
  same->repeats |= access.repeats;
  same->depth = std::max(same->depth, access.depth);
}

void Planner::propagate(linalg::GenericOp op, const Node &node,
                        const Access &access) {
  auto result = cast<OpResult>(node.value);
  AffineMap own = op.getIndexingMapMatchingResult(result);
  Shape sizes = graph.getLoopSizes(op);
  for (OpOperand &operand : op->getOpOperands()) {
    if (!op.payloadUsesValueFromOperand(&operand) &&
        !(op.isDpsInit(&operand) && node.kind == Node::Reduction))
      continue;
    AffineMap map = op.getMatchingIndexingMap(&operand);
    Access next = access;
    next.varying = 0;
    next.repeats |= !map.isProjectedPermutation(/*allowZeroInResults=*/true);
    bool inLoop = false;
    for (unsigned loop = 0; loop < op.getNumLoops(); ++loop) {
      std::optional<unsigned> position =
          own.getResultPosition(getAffineDimExpr(loop, op.getContext()));
      inLoop |= !position && map.isFunctionOfDim(loop);
      next.repeats |= sizes[loop] != 1 && !map.isFunctionOfDim(loop) &&
                      (position || !op.isDpsInit(&operand));
      for (auto [i, index] : llvm::enumerate(map.getResults()))
        if (index.isFunctionOfDim(loop) &&
            (!position || (access.varying >> *position & 1)))
          next.varying |= uint64_t{1} << i;
    }
    if (map != own)
      next.path = llvm::hash_combine(access.path, map, own,
                                     inLoop ? op.getOperation() : nullptr);
    record(operand.get(), next);
  }
}

void Planner::propagate(Node &node, Access access) {
  Operation *op = node.getOp();
  ++access.depth;
  Access anywhere = access;
  anywhere.varying = ~uint64_t{0};
  anywhere.isPinned = true;
  anywhere.path = llvm::hash_combine(access.path, op);
  op->walk([&](tensor::ExtractOp extract) {
    Access gather = anywhere;
    gather.repeats = true;
    record(extract.getTensor(), gather);
  });

  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return propagate(generic, node, access);
  if (isReshape(op)) {
    uint64_t varying = std::exchange(access.varying, 0);
    for (const ReshapeGroup &group :
         matchReshape(graph[op->getOperand(0)].shape, node.shape))
      if (varying >> group.to & llvm::maskTrailingOnes<uint64_t>(group.numTo))
        access.varying |= llvm::maskTrailingOnes<uint64_t>(group.numFrom)
                          << group.from;
    return record(op->getOperand(0), access);
  }
  for (Value operand : op->getOperands())
    record(operand, anywhere);
}

void Planner::run() {
  SmallVector<Operation *> ops = graph.getOps();
  // In order, which keeps the recursion shallow.
  for (Operation *op : ops)
    for (Value result : op->getResults())
      getCost(graph[result]);

  DenseMap<Value, Contraction *> startsAt;
  for (Operation *op : ops)
    if (Contraction *contraction = graph[op->getResult(0)].contraction) {
      startsAt[contraction->start->value] = contraction;
      if (contraction->attention)
        startsAt[contraction->attention->scores.op.getResult(0)] =
            &contraction->attention->scores;
    }

  for (Operation *op : llvm::reverse(ops)) {
    for (Value result : op->getResults()) {
      Node &node = graph[result];
      SmallVector<Access, 2> own = accesses.lookup(&node);
      if ((node.contraction && node.contraction->call) ||
          (own.empty() && !node.isStored))
        continue;
      node.isStored = node.isStored || mustStore(node, own);
      if (node.isStored) {
        Access root{&node, 0};
        root.isPinned = node.contraction != nullptr;
        Shape across = node.shape;
        for (unsigned lane : isForGpu ? getRowDimensions(graph, node)
                                      : getLaneDimensions(graph, node)) {
          root.varying |= uint64_t{1} << lane;
          across[lane] = 1;
        }
        rows[&node] = product(across);
        own = {root};
      }
      for (const Access &access : own) {
        if (Contraction *contraction = startsAt.lookup(result)) {
          Access pinned{access.kernel, ~uint64_t{0}, 0, false, true};
          if (contraction->initial)
            record(contraction->initial->value, pinned);
          if (Attention *attention = contraction->attention.get())
            for (Node *read : {attention->logits, attention->isZeroed})
              if (read)
                record(read->value, pinned);
          continue;
        }
        if (node.kind == Node::Reduction && access.varying == 0 &&
            !access.isPinned)
          access.kernel->hasRowReduction = true;
        propagate(node, access);
      }
    }
  }
}

void disc_ral::planFusion(Graph &graph) { Planner(graph).run(); }
