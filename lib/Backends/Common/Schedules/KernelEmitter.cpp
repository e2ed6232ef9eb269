//===- KernelEmitter.cpp - Builds the function of one kernel --------------===//

#include "KernelEmitter.h"

using namespace mlir;
using namespace mlir::disc_ral;

KernelEmitter::KernelEmitter(Fusion &fusion, ImplicitLocOpBuilder &caller)
    : ImplicitLocOpBuilder(caller.getLoc(), caller.getContext()),
      fusion(fusion), graph(*fusion.graph),
      function(func::FuncOp::create(getLoc(), "", getFunctionType({}, {}))),
      caller(caller) {
  function->setPrivate();
  // A model's one long function would take LLVM far longer than these do.
  function->setNoInline(true);
  setInsertionPointToEnd(function->addEntryBlock());
  current = &storage.emplace_back(
      Scope{nullptr, 0, 0, func::ReturnOp::create(*this), true, {}});
  scopes[&function->front()] = current;
  setInsertionPoint(current->end);
  captured[fusion.root] = function->front().addArgument(
      getBufferType(fusion.root->value.getType()), getLoc());
}

OwningOpRef<func::FuncOp> KernelEmitter::finish(StringRef name) {
  function->setName(name);
  function->setType(getFunctionType(function->front().getArgumentTypes(), {}));
  return std::move(function);
}

Value KernelEmitter::capture(Value value) {
  if (TypedAttr known; matchPattern(value, m_Constant(&known)) &&
                       isa<IntegerAttr, FloatAttr>(known) &&
                       value.getDefiningOp<arith::ConstantOp>())
    return constant(known);
  Value &argument = captured[value.getAsOpaquePointer()];
  if (!argument) {
    operands.push_back(value);
    argument =
        function->front().addArgument(getBufferType(value.getType()), getLoc());
  }
  return argument;
}

Value KernelEmitter::pass(TypedAttr value) {
  operands.push_back(arith::ConstantOp::create(caller, value));
  return function->front().addArgument(value.getType(), getLoc());
}

Value KernelEmitter::getBuffer(Node &node) {
  if (Value known = captured.lookup(&node))
    return known;
  Value argument;
  if (node.constant)
    argument = capture(caller.clone(*node.getOp())->getResult(0));
  else
    argument = capture(cast<ViewOp>(node.getOp()).getStorage());
  return captured[&node] = argument;
}

Value KernelEmitter::getBuffer(ElementsAttr constant) {
  return capture(arith::ConstantOp::create(caller, cast<TypedAttr>(constant)));
}

Value KernelEmitter::constant(TypedAttr value) {
  Value &known = captured[value.getAsOpaquePointer()];
  if (!known) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(&function->front());
    known = arith::ConstantOp::create(*this, value);
  }
  return known;
}

Value KernelEmitter::size(const Size &size) {
  if (std::optional<int64_t> known = size.getConstant())
    return constant(getIndexAttr(*known));
  if (auto found = sizes.find(size); found != sizes.end())
    return found->second;
  InsertionGuard guard(*this);
  setInsertionPoint(storage.front().end);
  Value value = graph.sizes.emit(*this, size, [&](const Size &unknown) {
    Value &argument = sizes[unknown];
    if (!argument)
      argument = capture(graph.sizes.emit(caller, unknown));
    return argument;
  });
  return sizes[size] = value;
}

Value KernelEmitter::isBelow(Value a, Value b) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, a, b);
}

std::pair<Value, Value> KernelEmitter::divide(Value a, Value b) {
  if (matchPattern(b, m_Constant()))
    return {binary<arith::DivUIOp>(a, b), binary<arith::RemUIOp>(a, b)};
  // LLVM's loop strength reduction sees through an unsigned division, and
  // computes it anew in the innermost loop in case the divisor is zero.
  return {binary<arith::DivSIOp>(a, b), binary<arith::RemSIOp>(a, b)};
}

Value KernelEmitter::ceilDiv(Value a, Value b) {
  b = max(b, index(1));
  return divide(add(a, sub(b, index(1))), b).first;
}

Values KernelEmitter::split(Value position, ArrayRef<Size> shape) {
  Values digits(shape.size(), index(0));
  Split made{position, {}, {}};
  reach(product(shape));
  for (unsigned i = shape.size(); i-- > 0 && position != index(0);) {
    if (shape[i] == 1)
      continue;
    // What has no elements is never indexed, but may not divide by zero.
    if (shape[i] == 0 || product(shape.take_front(i)) == 1) {
      digits[i] = std::exchange(position, index(0));
    } else {
      std::tie(position, digits[i]) = divide(position, size(shape[i]));
    }
    made.digits.push_back(digits[i]);
    made.shape.push_back(shape[i]);
  }
  if (made.digits.size() > 1)
    splits.push_back(made);
  return digits;
}

Value KernelEmitter::dot(ArrayRef<Value> indices, ArrayRef<Size> strides) {
  llvm::MapVector<Value, Size> terms;
  for (auto [value, stride] : llvm::zip_equal(indices, strides))
    terms[value] = terms[value] + stride;
  for (const Split &split : llvm::reverse(splits)) {
    if (!terms.contains(split.digits[0]))
      continue;
    Size unit = terms.lookup(split.digits[0]), expected = unit;
    bool isWhole = unit != 0;
    for (auto [digit, extent] : llvm::zip_equal(split.digits, split.shape)) {
      isWhole = isWhole && terms.lookup(digit) == expected;
      expected = expected * extent;
    }
    if (!isWhole)
      continue;
    for (Value digit : split.digits)
      terms[digit] = 0;
    terms[split.whole] = terms[split.whole] + unit;
  }

  // Outer terms first, so that their sum stays outside the loops.
  std::multimap<unsigned, Value> sorted;
  for (auto &[value, stride] : terms)
    if (stride != 0 && value != index(0))
      sorted.emplace(scopes.at(value.getParentBlock())->depth,
                     mul(value, size(stride)));
  Value sum = index(0);
  for (auto [depth, term] : sorted)
    sum = add(term, sum);
  return sum;
}

Value KernelEmitter::address(const View &view, ArrayRef<Value> indices) {
  if (view.base)
    reach(view.base->capacity);
  return add(dot(indices, view.strides), size(view.offset));
}

Values KernelEmitter::reshape(ArrayRef<Value> indices, ArrayRef<Size> from,
                              ArrayRef<Size> to) {
  Values result;
  for (const ReshapeGroup &group : matchReshape(from, to)) {
    ArrayRef<Size> part = from.slice(group.from, group.numFrom);
    Shape strides;
    for (size_t i = 1; i <= part.size(); ++i)
      strides.push_back(product(part.drop_front(i)));
    result.append(split(dot(indices.slice(group.from, group.numFrom), strides),
                        to.slice(group.to, group.numTo)));
  }
  return result;
}

void KernelEmitter::fill(Operation *op, Block &block, bool isPinned,
                         function_ref<Values()> body) {
  Scope &outer = *current;
  Operation *end = std::exchange(outer.end, op);
  Scope &inner = storage.emplace_back(Scope{&outer,
                                            outer.depth + 1,
                                            outer.loops + isa<scf::ForOp>(op),
                                            block.getTerminator(),
                                            isPinned,
                                            {}});
  scopes[&block] = &inner;
  emitIn(inner, [&] {
    Values results = body();
    block.getTerminator()->setOperands(results);
    return Value();
  });
  outer.end = end;
  setInsertionPoint(end);
}

Value KernelEmitter::load(Value buffer, Value position) {
  return memref::LoadOp::create(*this, buffer, position);
}

void KernelEmitter::store(Value element, Value buffer, Value position) {
  memref::StoreOp::create(*this, element, buffer, position);
}

Values KernelEmitter::loop(Value begin, Value end, Value step,
                           ValueRange initial,
                           function_ref<Values(Value, ValueRange)> body) {
  auto op =
      scf::ForOp::create(*this, begin, end, step, initial,
                         [](OpBuilder &b, Location loc, Value, ValueRange) {
                           scf::YieldOp::create(b, loc);
                         });
  fill(op, *op.getBody(), /*isPinned=*/false,
       [&] { return body(op.getInductionVar(), op.getRegionIterArgs()); });
  return op.getResults();
}

Values KernelEmitter::branch(Value condition, TypeRange types, bool isPinned,
                             function_ref<Values()> then,
                             function_ref<Values()> otherwise) {
  if (!condition)
    return then();
  auto op = scf::IfOp::create(*this, types, condition, /*addThenBlock=*/true,
                              /*addElseBlock=*/bool(otherwise));
  for (auto [region, body] :
       llvm::zip_equal(op->getRegions(), std::array{then, otherwise})) {
    if (!body)
      continue;
    auto atEnd = OpBuilder::atBlockEnd(&region.front());
    scf::YieldOp::create(atEnd, getLoc());
    fill(op, region.front(), isPinned, body);
  }
  return op.getResults();
}

void KernelEmitter::repeat(Value count, function_ref<void(Value)> body) {
  loop(index(0), count, 1, {}, [&](Value i, ValueRange) {
    body(i);
    return Values();
  });
}

void KernelEmitter::when(Value condition, function_ref<void()> body) {
  branch(condition, {}, /*isPinned=*/true, [&] {
    body();
    return Values();
  });
}

KernelEmitter::Scope &KernelEmitter::findScope(ArrayRef<Value> indices) {
  unsigned loops = 0;
  for (Value value : indices)
    loops = std::max(loops, scopes.at(value.getParentBlock())->loops);
  Scope *scope = current;
  while (!scope->isPinned && scope->loops > loops)
    scope = scope->parent;
  return *scope;
}

Value KernelEmitter::emitIn(Scope &scope, function_ref<Value()> body) {
  Scope *outer = std::exchange(current, &scope);
  setInsertionPoint(scope.end);
  Value result = body();
  current = outer;
  setInsertionPoint(outer->end);
  return result;
}
