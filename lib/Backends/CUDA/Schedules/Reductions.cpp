//===- Reductions.cpp - Fusions with long reductions ----------------------===//

#include "Reductions.h"

#include "Sums.h"
#include "Tensor/Images.h"

using namespace mlir;
using namespace mlir::disc_ral;

Terms::Terms(Graph &graph, Node &node)
    : op(cast<linalg::GenericOp>(node.getOp())),
      reduction(*matchLongReduction(graph, node)),
      order(getReducedLoops(op, 0)) {
  llvm::erase(order, reduction.loop);
  order.push_back(reduction.loop);
  shape = permute(graph.getLoopSizes(op), order);
}

Value Terms::add(GridEmitter &e, Elements &elements, Values loops,
                 Value position, Value running) const {
  for (auto [loop, index] : llvm::zip_equal(order, e.split(position, shape)))
    loops[loop] = index;
  return elements.accumulate(op, loops, running)[0];
}

/// Sees from the loads of one term how the threads should take them.
static void arrange(GridEmitter &e, Node &target, const Terms &terms,
                    Sums &sums,
                    function_ref<void(Elements &, Value, Value)> addTerm) {
  Survey survey(e, target, 2, [&](Elements &elements, ArrayRef<Value> at) {
    addTerm(elements, at[0], at[1]);
  });
  Value output = survey.variables[0], position = survey.variables[1];
  const Survey::Read *largest = nullptr;
  bool isOneRun = sums.outputs == 1;
  for (const Survey::Read &read : survey.reads) {
    Slope slope = getSlope(read.address, position);
    isOneRun &= !slope.hasJumps;
    if (!slope.varies)
      continue;
    if (sums.outputs != 1 && !getSlope(read.address, output).varies)
      sums.sharesLoads |= slope.isUnit();
    else if (!largest)
      largest = &read;
  }
  sums.hasChecks = survey.hasChecks;
  if (largest) {
    sums.isAlongDepth = getSlope(largest->address, position).isUnit() ||
                        !getSlope(largest->address, output).isUnit();
    sums.bytes = getBytes(largest->node->getElementType());
  }
  if (!sums.isAlongDepth)
    sums.run = getSlope(largest->address, output).hasJumps
                   ? MemoryOrder(target).shape.back()
                   : sums.outputs;
  else if (!isOneRun)
    sums.run = terms.shape.back();
  if (llvm::none_of(survey.reads,
                    [](const Survey::Read &read) { return read.isInLoop; }))
    sums.widest = survey.chooseWidth(sums.isAlongDepth ? position : output);
}

/// Stores `target`, each of whose elements needs one of `reduction`. Fails if
/// which one that is depends on other elements.
static LogicalResult emitSums(GridEmitter &e, Node &target, Node &reduction) {
  MemoryOrder order(target);
  Terms terms(e.graph, reduction);
  Elements elements(e, target);
  DenseMap<Value, std::optional<Values>> known;
  auto findLoops = [&](Value output) {
    auto [found, isNew] = known.try_emplace(output);
    if (!isNew && !getConstantIntValue(output))
      return found->second;
    auto [node, indices] = trace(
        e, target, [&](Node &each) { return &each == &reduction; },
        [&](Elements &traced) { traced.get(target, order.locate(e, output)); });
    if (node)
      found->second = elements.getLoops(reduction, indices);
    return found->second;
  };
  bool isTraced = false;
  e.rehearse([&] { isTraced = findLoops(e.createVariable()).has_value(); });
  if (!isTraced)
    return failure();

  Sums sums;
  sums.outputs = target.capacity;
  sums.depth = product(terms.shape);
  sums.kind = terms.reduction.kind;
  sums.neutral = {elements.getNeutral(reduction)};
  arrange(e, target, terms, sums,
          [&](Elements &surveyed, Value output, Value position) {
            terms.add(e, surveyed, *findLoops(output), position,
                      sums.neutral[0]);
          });
  sums.add = [&](Value output, Value position, ValueRange running) {
    return Values{
        terms.add(e, elements, *findLoops(output), position, running[0])};
  };
  sums.finish = [&](Value output, ValueRange totals) {
    Elements last(e, target);
    last.supply(reduction,
                last.finish(reduction, *findLoops(output), totals[0]));
    Values indices = order.locate(e, output);
    e.store(last.get(target, indices), e.getBuffer(target),
            e.address(target.view, indices));
  };
  sums.launch(e);
  return success();
}

/// Gives each reduction kernels of its own, and a buffer for its results.
static void emitOneByOne(GridEmitter &e, Node &root, const Survey &survey) {
  SetVector<Node *> nodes;
  for (const Survey::Reduction &each : survey.reductions)
    nodes.insert(each.node);
  Values buffers;
  bool isDone = false;
  for (Node *node : nodes) {
    // The last one can go straight on to the root, if nothing else needs it.
    isDone = node == nodes.back() && node->capacity == root.capacity &&
             root.multiple == 1 &&
             llvm::count_if(survey.reductions,
                            [&](const Survey::Reduction &each) {
                              return each.node == node;
                            }) == 1 &&
             succeeded(emitSums(e, root, *node));
    if (isDone)
      break;
    buffers.push_back(
        e.allocate(node->getElementType(), e.size(node->capacity)));
    e.setBuffer(*node, buffers.back());
    (void)emitSums(e, *node, *node);
  }
  if (!isDone)
    emitMap(e, root);
  for (Value buffer : buffers)
    e.release(buffer);
}

void disc_ral::emitReductions(GridEmitter &e, Node &root,
                              const Survey &survey) {
  SmallVector<GridEmitter::Variant> variants = planRows(e, root, survey);
  if (variants.empty())
    return emitOneByOne(e, root, survey);
  if (variants.back().condition)
    variants.push_back({GridEmitter::Tier::General, nullptr,
                        [&] { emitOneByOne(e, root, survey); }});
  e.choose(variants);
}
