//===- WarpValues.cpp - A value as scalars or as a vector -----------------===//

#include "WarpEmitter.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = LLVM::ICmpPredicate;

/// Calls `emit` on the op of `root`, after doing so for each operand that
/// `isReady` refuses. A chain may be too long for recursion.
static void emitInOrder(Value root, function_ref<bool(Value)> isReady,
                        function_ref<void(Operation *)> emit) {
  for (Values pending{root}; !pending.empty();) {
    if (isReady(pending.back())) {
      pending.pop_back();
      continue;
    }
    Operation *op = pending.back().getDefiningOp();
    size_t size = pending.size();
    llvm::copy_if(op->getOperands(), std::back_inserter(pending),
                  [&](Value operand) { return !isReady(operand); });
    if (pending.size() == size)
      emit(op);
  }
}

Type WarpEmitter::getStrideType(Value source) {
  return isa<IntegerType>(source.getType()) ? source.getType() : b.getI64Type();
}

Value WarpEmitter::getStride(Value source, const Line &line) {
  return line.stride ? line.stride
                     : b.constant(getStrideType(source),
                                  *shapes.getDefined(source).stride);
}

Value WarpEmitter::getAtLane(Value source, const Line &line, Value lane) {
  if (shapes.getDefined(source).stride == 0)
    return line.base;
  Value distance =
      b.mul(getStride(source, line), b.resize(lane, getStrideType(source)));
  return isa<IntegerType>(source.getType()) ? b.add(line.base, distance)
                                            : b.offset(line.base, distance);
}

static bool isUnsigned(Operation *op) {
  if (auto compare = dyn_cast<LLVM::ICmpOp>(op))
    return llvm::is_contained(
        {Predicate::ult, Predicate::ule, Predicate::ugt, Predicate::uge},
        compare.getPredicate());
  return isa<LLVM::ZExtOp, LLVM::UDivOp, LLVM::URemOp, LLVM::LShrOp,
             LLVM::AndOp, LLVM::UMinOp, LLVM::UMaxOp>(op);
}

Line WarpEmitter::applyMonotoneRule(Operation *op, Rule rule, Line result,
                                    Values bases) {
  OpOperand &moving = shapes.getMovingOperand(op);
  unsigned number = moving.getOperandNumber();
  int64_t stride = *shapes[moving.get()].stride;
  Value first = bases[number];
  Value span = b.constant(first.getType(), stride * (width - 1));
  Value last = b.add(first, span);
  auto require = [&](Predicate predicate, Value lhs, Value rhs) {
    result.guard = b.both(result.guard, b.compare(predicate, lhs, rhs));
  };
  require(isUnsigned(op) ? Predicate::ule : Predicate::sle,
          stride > 0 ? first : last, stride > 0 ? last : first);
  if (rule == Rule::Extend)
    return result;

  if (rule == Rule::Equality) {
    Value other = bases[1 - number];
    require(Predicate::eq,
            b.compare(Predicate::slt, stride > 0 ? last : first, other),
            b.compare(Predicate::sle, stride > 0 ? first : last, other));
    return result;
  }
  bases[number] = last;
  Value atLast = b.rebuild(op, bases, result.base.getType())->getResult(0);
  if (rule == Rule::Step)
    require(Predicate::eq, result.base, atLast);
  else
    require(Predicate::eq, b.sub(atLast, result.base), span);
  return result;
}

Line WarpEmitter::applyRule(Operation *op, Rule rule) {
  Value source = op->getResult(0);
  SmallVector<Line> operands;
  Values bases;
  Line result;
  for (Value operand : op->getOperands()) {
    operands.push_back(getLine(operand));
    bases.push_back(operands.back().base);
    if (operands.back().guard != result.guard)
      result.guard = b.both(result.guard, operands.back().guard);
  }
  result.base = b.rebuild(op, bases, source.getType())->getResult(0);
  if (llvm::is_contained(
          {Rule::Extend, Rule::Step, Rule::Slope, Rule::Equality}, rule))
    return applyMonotoneRule(op, rule, result, bases);
  if (shapes[source].stride)
    return result;

  // The stride is the same op again, on the operands' strides.
  for (auto [i, operand] : llvm::enumerate(op->getOperands())) {
    bool keepsValue =
        (rule == Rule::Choice && i == 0) ||
        (rule == Rule::Scale && shapes.getDefined(operand).stride == 0);
    if (!keepsValue)
      bases[i] = getStride(operand, operands[i]);
  }
  result.stride =
      isa<LLVM::GEPOp>(op)
          ? b.add(bases[0], bases[1])
          : b.rebuild(op, bases, getStrideType(source))->getResult(0);
  return result;
}

Line WarpEmitter::getLine(Value source) {
  if (shapes[source].kind == Shape::Undefined)
    return {b.zero(source.getType())};
  emitInOrder(
      source,
      [&](Value value) {
        return lines.count(value) || shapes[value].kind == Shape::Undefined;
      },
      [&](Operation *op) {
        bind(op->getResult(0),
             applyRule(op, *shapes.getRule(op->getResult(0))));
      });
  return lines.lookup(source);
}

Value WarpEmitter::widen(Operation *op) {
  Values operands;
  for (OpOperand &operand : op->getOpOperands()) {
    // These take a scalar, and compile to less with one.
    bool staysScalar = isa<LLVM::GEPOp, LLVM::SelectOp>(op) &&
                       operand.getOperandNumber() == 0 &&
                       shapes.getDefined(operand.get()).isUniform();
    operands.push_back(staysScalar ? getLine(operand.get()).base
                                   : getVector(operand.get()));
  }
  return b.rebuild(op, operands, getVectorType(op->getResult(0).getType()))
      ->getResult(0);
}

Value WarpEmitter::getVector(Value source) {
  emitInOrder(
      source,
      [&](Value value) {
        return vectors.count(value) || !shapes[value].guarded;
      },
      [&](Operation *op) { vectors.insert(op->getResult(0), widen(op)); });
  if (Value vector = vectors.lookup(source))
    return vector;

  Line line = getLine(source);
  Value vector;
  if (shapes.getDefined(source).stride == 0) {
    vector = b.splat(line.base, width);
  } else {
    VectorType type = getVectorType(getStrideType(source));
    SmallVector<APInt> lanes;
    for (unsigned lane = 0; lane < width; ++lane)
      lanes.emplace_back(type.getElementTypeBitWidth(), lane);
    Value distances = b.mul(
        b.splat(getStride(source, line), width),
        LLVM::ConstantOp::create(b, type, DenseElementsAttr::get(type, lanes)));
    vector = isa<IntegerType>(source.getType())
                 ? b.add(b.splat(line.base, width), distances)
                 : b.offset(line.base, distances);
  }
  vectors.insert(source, vector);
  return vector;
}

SmallVector<Type> WarpEmitter::getPackedTypes(Value source) {
  Shape shape = shapes[source];
  if (shape.kind == Shape::Undefined)
    return {};
  if (shape.kind == Shape::Varying)
    return {getVectorType(source.getType())};
  if (shape.stride)
    return {source.getType()};
  return {source.getType(), getStrideType(source)};
}

Values WarpEmitter::pack(ValueRange sources, ValueRange targets) {
  Values packed;
  for (auto [source, target] : llvm::zip_equal(sources, targets)) {
    Shape shape = shapes[target];
    if (shape.kind == Shape::Varying) {
      packed.push_back(getVector(source));
    } else if (shape.kind == Shape::Linear) {
      Line line = getLine(source);
      packed.push_back(line.base);
      if (!shape.stride)
        packed.push_back(getStride(source, line));
    }
  }
  return packed;
}

void WarpEmitter::unpack(ValueRange targets, ValueRange packed) {
  for (Value target : targets) {
    size_t count = getPackedTypes(target).size();
    if (shapes[target].kind == Shape::Varying)
      vectors.insert(target, packed[0]);
    else if (count != 0)
      bind(target, {packed[0], count == 2 ? packed[1] : nullptr});
    packed = packed.drop_front(count);
  }
}

Values WarpEmitter::packNothing(ValueRange targets) {
  Values zeros;
  for (Value target : targets)
    for (Type type : getPackedTypes(target))
      zeros.push_back(b.zero(type));
  return zeros;
}

Values WarpEmitter::blend(Mask mask, ValueRange chosen, ValueRange other) {
  Values blended(chosen);
  for (auto [value, old] : llvm::zip_equal(blended, other))
    if (!mask.isFull() && isa<VectorType>(value.getType()))
      value = b.select(mask.lanes, value, old);
  return blended;
}
