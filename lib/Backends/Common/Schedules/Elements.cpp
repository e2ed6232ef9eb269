//===- Elements.cpp - Computes one element of a tensor --------------------===//

#include "Elements.h"

#include "Tensor/Constants.h"
#include "Tensor/Rows.h"
#include "disc-ral/Dialect/Ral/Transforms/Divisions.h"
#include "mlir/Dialect/Affine/Utils.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Bounds the ops that are computed for both sides of a choice.
static constexpr unsigned kMaxGuardedDepth = 4;

static std::optional<Value> findKnown(KernelEmitter &e,
                                      const SmallVector<const void *> &key) {
  for (auto *scope = &e.getScope(); scope;
       scope = scope->isSealed ? nullptr : scope->parent)
    if (auto found = scope->elements.find(key); found != scope->elements.end())
      return found->second;
  return std::nullopt;
}

Value disc_ral::convert(KernelEmitter &e, Value number, Type type,
                        bool isUnsigned) {
  if (number.getType() == type)
    return number;
  bool widens =
      number.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth();
  if (isa<FloatType>(type))
    return widens ? Value(arith::ExtFOp::create(e, type, number))
                  : arith::TruncFOp::create(e, type, number);
  if (!widens)
    return arith::TruncIOp::create(e, type, number);
  return isUnsigned ? e.createOrFold<arith::ExtUIOp>(type, number)
                    : e.createOrFold<arith::ExtSIOp>(type, number);
}

Value disc_ral::multiplyAdd(KernelEmitter &e, Value a, Value b, Value sum) {
  constexpr auto contract = arith::FastMathFlags::contract;
  if (!isa<FloatType>(sum.getType()))
    return arith::AddIOp::create(e, arith::MulIOp::create(e, a, b), sum);
  return arith::AddFOp::create(e, arith::MulFOp::create(e, a, b, contract), sum,
                               contract);
}

Value Elements::get(Node &node, ArrayRef<Value> given) {
  if (&node == supplied.first)
    return supplied.second;
  if (TypedAttr splat = getSplat(graph, node);
      knowsSplats && splat && splat.getType().isSignlessIntOrIndexOrFloat())
    return e.constant(splat);

  Values indices(given);
  SmallVector<const void *> key{&node};
  for (auto [index, size] : llvm::zip_equal(indices, node.shape)) {
    e.reach(size);
    index = size == 1 ? e.index(0) : index;
    key.push_back(index.getAsOpaquePointer());
  }
  if (std::optional<Value> known = findKnown(e, key))
    return *known;

  KernelEmitter::Scope &scope = e.findScope(indices);
  Value element = e.emitIn(scope, [&] { return produce(node, indices); });
  return scope.elements[key] = element;
}

Value Elements::produce(Node &node, ArrayRef<Value> indices) {
  if (isLoaded(node))
    return e.load(node.view, indices);
  Operation *op = node.getOp();
  if (isReshape(op)) {
    Node &source = graph[op->getOperand(0)];
    return get(source, e.reshape(indices, node.shape, source.shape));
  }
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](linalg::GenericOp) { return computeGeneric(node, indices); })
      .Case([&](tensor::PadOp padding) { return pad(padding, indices); })
      .Case([&](tensor::ConcatOp concat) {
        return concatenate(concat.getInputs(), concat.getDim(),
                           Values(indices));
      })
      .Case([&](tensor::GenerateOp generate) {
        return runAt(generate.getBody(), indices);
      })
      .Case([&](tensor::SplatOp splat) { return e.capture(splat.getInput()); })
      .Case([&](tensor::ExtractSliceOp slice) {
        Values whole;
        const Value *next = indices.begin();
        llvm::SmallBitVector dropped = slice.getDroppedDims();
        for (auto [i, offset, step] :
             llvm::enumerate(slice.getMixedOffsets(), slice.getMixedStrides()))
          whole.push_back(e.add(e.mul(dropped[i] ? e.index(0) : *next++,
                                      e.size(graph.sizes.get(step))),
                                e.size(graph.sizes.get(offset))));
        return get(graph[slice.getSource()], whole);
      })
      .Case([&](tensor::FromElementsOp list) {
        Value position = e.address(node.view, indices), chosen;
        for (auto [i, element] : llvm::enumerate(list.getElements()))
          chosen = i == 0 ? e.capture(element)
                          : e.createOrFold<arith::SelectOp>(
                                e.isBelow(position, e.index(i)), chosen,
                                e.capture(element));
        return chosen ? chosen
                      : e.constant(e.getZeroAttr(node.getElementType()));
      })
      .Default([&](Operation *) {
        return e.constant(e.getZeroAttr(node.getElementType()));
      });
}

static Value evaluate(KernelEmitter &e, AffineExpr index,
                      ArrayRef<Value> loops) {
  if (auto loop = dyn_cast<AffineDimExpr>(index))
    return loops[loop.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(index))
    return e.index(constant.getValue());
  auto binary = cast<AffineBinaryOpExpr>(index);
  if (index.getKind() > AffineExprKind::Mul)
    return e.fromIndex(affine::expandAffineExpr(
        e, e.getLoc(), index,
        llvm::map_to_vector(loops, [&](Value i) { return e.toIndex(i); }), {}));
  Value a = evaluate(e, binary.getLHS(), loops);
  Value b = evaluate(e, binary.getRHS(), loops);
  return index.getKind() == AffineExprKind::Add ? e.add(a, b) : e.mul(a, b);
}

Values Elements::getIndices(OpOperand &operand, ArrayRef<Value> loops) {
  Values indices;
  for (AffineExpr index : cast<linalg::GenericOp>(operand.getOwner())
                              .getMatchingIndexingMap(&operand)
                              .getResults())
    indices.push_back(evaluate(e, index, loops));
  return indices;
}

Value Elements::read(OpOperand &operand, ArrayRef<Value> loops) {
  if (!isa<TensorType>(operand.get().getType()))
    return e.capture(operand.get());
  return get(graph[operand.get()], getIndices(operand, loops));
}

Value Elements::runAt(Region &body, ArrayRef<Value> indices) {
  return run(
      body.front(),
      llvm::map_to_vector(indices, [&](Value i) { return e.toIndex(i); }),
      {})[0];
}

/// Neighbours in a row that is gathered thus get one address, and one check.
void Elements::runOnce(Operation &op, ValueRange operands, IRMapping &mapping) {
  SmallVector<const void *> key{&op};
  for (Value operand : operands)
    key.push_back(operand.getAsOpaquePointer());
  if (std::optional<Value> known = findKnown(e, key)) {
    if (*known)
      mapping.map(op.getResult(0), *known);
    return;
  }
  guardDivision(e.clone(op, mapping));
  if (op.getNumResults() <= 1)
    e.getScope().elements[key] =
        op.getNumResults() ? mapping.lookup(op.getResult(0)) : nullptr;
}

Values Elements::run(Block &body, ValueRange arguments, ArrayRef<Value> loops) {
  IRMapping mapping;
  mapping.map(body.getArguments(), arguments);
  for (Operation &op : body) {
    Values operands;
    for (Value operand : op.getOperands()) {
      if (isa<TensorType>(operand.getType()))
        continue;
      if (!mapping.contains(operand))
        mapping.map(operand, e.capture(operand));
      operands.push_back(mapping.lookup(operand));
    }
    if (auto index = dyn_cast<linalg::IndexOp>(op))
      mapping.map(index.getResult(), e.toIndex(loops[index.getDim()]));
    else if (auto extract = dyn_cast<tensor::ExtractOp>(op))
      mapping.map(extract.getResult(), gather(extract, operands));
    else if (&op != &body.back())
      runOnce(op, operands, mapping);
    else
      return operands;
  }
  llvm_unreachable("a block ends in a terminator");
}

Value Elements::gather(tensor::ExtractOp op, ArrayRef<Value> indices) {
  // No read may move ahead of the assertion on these indices.
  bool wasPinned = std::exchange(e.getScope().isPinned, true);
  Value element = get(
      graph[op.getTensor()],
      llvm::map_to_vector(indices, [&](Value i) { return e.fromIndex(i); }));
  e.getScope().isPinned = wasPinned;
  return element;
}

Values Elements::runGeneric(linalg::GenericOp op, ArrayRef<Value> loops,
                            ValueRange outputs) {
  // Broadcasts first, since their reductions may stash what the others need.
  for (OpOperand *operand : op.getDpsInputOperands())
    if (!op.getMatchingIndexingMap(operand).isPermutation() &&
        op.payloadUsesValueFromOperand(operand))
      read(*operand, loops);
  Values arguments;
  for (OpOperand &operand : op->getOpOperands()) {
    if (op.isDpsInit(&operand) && !outputs.empty())
      arguments.push_back(
          outputs[operand.getOperandNumber() - op.getNumDpsInputs()]);
    else if (op.payloadUsesValueFromOperand(&operand))
      arguments.push_back(read(operand, loops));
    else
      arguments.push_back(e.index(0));
  }
  return run(*op.getBody(), arguments, loops);
}

Values Elements::accumulate(linalg::GenericOp op, ArrayRef<Value> loops,
                            ValueRange running) {
  Type own = op.getRegionOutputArgs()[0].getType();
  if (running[0].getType() == own)
    return runGeneric(op, loops, running);
  Value term = runGeneric(op, loops, e.constant(e.getFloatAttr(own, -0.0)))[0];
  return {arith::AddFOp::create(
      e, running[0], arith::ExtFOp::create(e, e.getF32Type(), term))};
}

Values Elements::reduce(linalg::GenericOp op, ArrayRef<unsigned> reduced,
                        Values &loops, ValueRange running,
                        function_ref<Values(ValueRange)> step) {
  if (reduced.empty())
    return step(running);
  Size size = graph.getLoopSizes(op)[reduced[0]];
  if (size == 1)
    return reduce(op, reduced.drop_front(), loops, running, step);
  return e.loop(e.index(0), e.size(size), 1, running,
                [&](Value position, ValueRange carried) {
                  loops[reduced[0]] = position;
                  return reduce(op, reduced.drop_front(), loops, carried, step);
                });
}

Values Elements::getLoops(Node &node, ArrayRef<Value> indices) {
  auto op = cast<linalg::GenericOp>(node.getOp());
  Values loops(op.getNumLoops(), e.index(0));
  for (auto [index, value] : llvm::zip_equal(
           op.getIndexingMapMatchingResult(cast<OpResult>(node.value))
               .getResults(),
           indices))
    if (auto loop = dyn_cast<AffineDimExpr>(index))
      loops[loop.getPosition()] = value;
  return loops;
}

Type Elements::getRunningType(const Node &node) const {
  // A narrow sum would stop growing after a few hundred terms, or fewer.
  // f8E8M0FNU has no zero to take a term from.
  Type type = node.getElementType();
  bool isWidened = (type.isFloat(16) || type.isFloat(8)) &&
                   !isa<Float8E8M0FNUType>(type) &&
                   isa_and_present<arith::AddFOp>(
                       findCombiner(cast<linalg::GenericOp>(node.getOp())));
  return isWidened ? e.getF32Type() : type;
}

Values Elements::getInitial(Node &node, ArrayRef<Value> loops) {
  Values initial;
  for (OpOperand &init :
       cast<linalg::GenericOp>(node.getOp()).getDpsInitsMutable())
    initial.push_back(read(init, loops));
  if (initial.size() == 1)
    initial[0] = convert(e, initial[0], getRunningType(node));
  return initial;
}

Value Elements::getNeutral(const Node &node) {
  Operation *combiner = findCombiner(cast<linalg::GenericOp>(node.getOp()));
  return e.constant(isa<arith::AddFOp>(combiner)
                        ? e.getFloatAttr(getRunningType(node), -0.0)
                        : *arith::getNeutralElement(combiner));
}

Value Elements::finish(Node &node, ArrayRef<Value> loops, Value total) {
  Value initial = getInitial(node, loops)[0];
  Operation *combined =
      e.clone(*findCombiner(cast<linalg::GenericOp>(node.getOp())));
  combined->setOperands({initial, total});
  combined->getResult(0).setType(total.getType());
  return convert(e, combined->getResult(0), node.getElementType());
}

Value Elements::computeGeneric(Node &node, ArrayRef<Value> indices) {
  auto op = cast<linalg::GenericOp>(node.getOp());
  unsigned result = cast<OpResult>(node.value).getResultNumber();
  Values loops = getLoops(node, indices);
  if (node.kind != Node::Reduction)
    return runGeneric(op, loops, {})[result];
  Values totals = reduce(
      op, getReducedLoops(op, 0), loops, getInitial(node, loops),
      [&](ValueRange running) { return accumulate(op, loops, running); });
  return convert(e, totals[result], node.getElementType());
}

std::pair<Values, Value> disc_ral::unpad(KernelEmitter &e, tensor::PadOp op,
                                         ArrayRef<Value> indices) {
  Sizes &sizes = e.graph.sizes;
  Values inner;
  Value isInside;
  for (auto [index, size, low, high] :
       llvm::zip_equal(indices, e.graph[op.getSource()].shape,
                       op.getMixedLowPad(), op.getMixedHighPad())) {
    inner.push_back(e.sub(index, e.size(sizes.get(low))));
    if (sizes.get(low) != 0 || sizes.get(high) != 0)
      isInside = e.both(isInside, e.isBelow(inner.back(), e.size(size)));
  }
  return {inner, isInside};
}

/// Whether it is cheap and harmless to compute `node` from zeros.
bool Elements::canGuard(const Node &node, unsigned depth) {
  if (isLoaded(node))
    return true;
  Operation *op = node.getOp();
  auto isHarmless = [&](Operation *nested) {
    return WalkResult(success(
        nested == op || nested->hasTrait<OpTrait::IsTerminator>() ||
        (isPure(nested) &&
         !isa<tensor::ExtractOp, arith::RemSIOp, arith::RemUIOp>(nested) &&
         !isa<math::MathDialect>(nested->getDialect()))));
  };
  return depth < kMaxGuardedDepth && node.kind != Node::Reduction &&
         !op->walk(isHarmless).wasInterrupted() &&
         llvm::all_of(
             op->getOperands(),
             [&](Value operand) {
               return !isa<TensorType>(operand.getType()) ||
                      canGuard(graph[operand], depth + 1);
             });
}

Value Elements::pad(tensor::PadOp op, ArrayRef<Value> indices) {
  Node &source = graph[op.getSource()];
  auto [inner, isInside] = unpad(e, op, indices);
  unsigned along = source.innermost;
  if (isInside && op.getConstantPaddingValue() &&
      e.prefersGuards(graph.sizes.get(op.getMixedLowPad()[along])) &&
      e.prefersGuards(source.shape[along]) && canGuard(source)) {
    for (Value &index : inner)
      index = e.guard(index, isInside);
    Value element = get(source, inner);
    return arith::SelectOp::create(e, isInside, element,
                                   runAt(op.getRegion(), indices));
  }
  return e.branch(
      isInside, source.getElementType(), /*isPinned=*/true,
      [&, &inner = inner] { return Values{get(source, inner)}; },
      [&] { return Values{runAt(op.getRegion(), indices)}; })[0];
}

Value Elements::concatenate(ValueRange inputs, unsigned dimension,
                            Values indices) {
  Node &first = graph[inputs[0]];
  Value size = e.size(first.shape[dimension]);
  if (inputs.size() == 2 && e.prefersGuards(first.shape[first.innermost]) &&
      canGuard(first) && canGuard(graph[inputs[1]])) {
    Value isFirst = e.isBelow(indices[dimension], size);
    Values later = indices;
    later[dimension] = e.sub(indices[dimension], size);
    later[dimension] = e.guard(
        later[dimension],
        e.isBelow(later[dimension], e.size(graph[inputs[1]].shape[dimension])));
    indices[dimension] = e.guard(indices[dimension], isFirst);
    Value one = get(first, indices), other = get(graph[inputs[1]], later);
    return arith::SelectOp::create(e, isFirst, one, other);
  }
  return e.branch(
      inputs.size() == 1 ? nullptr : e.isBelow(indices[dimension], size),
      first.getElementType(), /*isPinned=*/true,
      [&] { return Values{get(first, indices)}; },
      [&] {
        indices[dimension] = e.sub(indices[dimension], size);
        return Values{concatenate(inputs.drop_front(), dimension, indices)};
      })[0];
}
