//===- Shapes.cpp - How values differ across the lanes of a warp ----------===//

#include "Shapes.h"

#include "Backends/Common/Warps.h"

using namespace mlir;
using namespace mlir::disc_ral;

bool disc_ral::isElementwise(Operation *op) {
  return isa<LLVM::LLVMDialect, math::MathDialect>(op->getDialect()) &&
         op->getNumResults() == 1 && isMemoryEffectFree(op) &&
         !isa<LLVM::LLVMStructType>(op->getResult(0).getType()) &&
         !isa<LLVM::ExtractValueOp, LLVM::PowIOp, LLVM::ExpectOp,
              LLVM::ExpectWithProbabilityOp>(op);
}

static unsigned getWidth(Value value) {
  auto integer = dyn_cast<IntegerType>(value.getType());
  return integer ? integer.getWidth() : 64;
}

/// The shape of a value that is `a` at times and `b` at others. Such a value
/// has no operands to fall back on, so it cannot be guarded.
static Shape join(Shape a, Shape b) {
  if (a.kind == Shape::Varying || b.kind == Shape::Varying || a.guarded ||
      b.guarded)
    return Shape::varying();
  if (a.kind == Shape::Undefined || b.kind == Shape::Undefined)
    return a.kind == Shape::Undefined ? b : a;
  return {Shape::Linear, a.stride == b.stride ? a.stride : std::nullopt, false,
          a.perBlock && b.perBlock};
}

static Shape withinBlock(Shape shape, bool perBlock) {
  shape.perBlock &= perBlock;
  return shape;
}

ShapeAnalysis::ShapeAnalysis(Block &body, ArrayRef<Shape> arguments,
                             unsigned width)
    : width(width) {
  body.walk([&](gpu::BarrierOp barrier) {
    for (Operation *op = barrier; op != body.getParentOp();
         op = op->getParentOp())
      withBarrier.insert(op);
  });
  for (auto [argument, shape] : llvm::zip_equal(body.getArguments(), arguments))
    shapes[argument] = shape;
  visit(body);
}

std::optional<Rule> ShapeAnalysis::getRule(Value value) const {
  auto found = rules.find(value);
  return found == rules.end() ? std::nullopt : std::optional(found->second);
}

Shape ShapeAnalysis::getDefined(Value value) const {
  Shape shape = (*this)[value];
  return shape.kind == Shape::Undefined ? Shape::uniform(true) : shape;
}

OpOperand &ShapeAnalysis::getMovingOperand(Operation *op) const {
  return *llvm::find_if(op->getOpOperands(), [&](OpOperand &operand) {
    return getDefined(operand.get()).stride != 0;
  });
}

/// The rules that look at the first and the last lane.
std::optional<std::pair<Rule, Shape>>
ShapeAnalysis::findMonotoneRule(Operation *op) const {
  OpOperand &moving = getMovingOperand(op);
  std::optional<int64_t> stride = getDefined(moving.get()).stride;
  // The lanes must span less than half of the type, for a wrap to show.
  unsigned bits = std::min(getWidth(moving.get()), 64u);
  if (!stride || !isa<IntegerType>(moving.get().getType()) ||
      !llvm::isIntN(bits - llvm::Log2_32(kWarpSize), *stride))
    return std::nullopt;
  auto result = [](Rule rule, std::optional<int64_t> stride) {
    return std::pair(rule, Shape{Shape::Linear, stride, /*guarded=*/true});
  };
  if (isa<LLVM::SExtOp, LLVM::ZExtOp>(op))
    return result(Rule::Extend, stride);
  if (auto compare = dyn_cast<LLVM::ICmpOp>(op))
    return result(compare.getPredicate() == LLVM::ICmpPredicate::eq ||
                          compare.getPredicate() == LLVM::ICmpPredicate::ne
                      ? Rule::Equality
                      : Rule::Step,
                  0);
  if (isa<LLVM::SMinOp, LLVM::SMaxOp, LLVM::UMinOp, LLVM::UMaxOp>(op))
    return result(Rule::Slope, stride);
  if (op->getNumOperands() != 2 || moving.getOperandNumber() != 0)
    return std::nullopt;

  // What is left divides. A period that no warp fits in is not worth a test.
  std::optional<int64_t> known = getConstantIntValue(op->getOperand(1));
  uint64_t period = known ? llvm::AbsoluteValue(*known) : UINT64_MAX;
  if (isa<LLVM::LShrOp, LLVM::AShrOp>(op) && known) {
    period = period < 64 ? uint64_t{1} << period : 0;
  } else if (isa<LLVM::AndOp>(op)) {
    period = known && *known > 0 && llvm::isMask_64(*known) ? period + 1 : 0;
  }
  if (period <= llvm::AbsoluteValue(*stride) * (width - 1))
    return std::nullopt;
  if (isa<LLVM::SDivOp, LLVM::UDivOp, LLVM::LShrOp, LLVM::AShrOp>(op))
    return result(Rule::Step, 0);
  if (isa<LLVM::SRemOp, LLVM::URemOp, LLVM::AndOp>(op))
    return result(Rule::Slope, stride);
  return std::nullopt;
}

std::optional<std::pair<Rule, Shape>>
ShapeAnalysis::findRule(Operation *op) const {
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value value) { return getDefined(value); });
  bool guarded = false, perBlock = true;
  unsigned numMoving = 0;
  for (const Shape &shape : operands) {
    if (shape.kind == Shape::Varying)
      return std::nullopt;
    guarded |= shape.guarded;
    perBlock &= shape.perBlock;
    numMoving += shape.stride != 0;
  }
  Value value = op->getResult(0);
  auto result = [&](Rule rule, std::optional<int64_t> stride) {
    if (stride)
      stride = llvm::SignExtend64(*stride, std::min(getWidth(value), 64u));
    return std::pair(rule, Shape{Shape::Linear, stride, guarded, perBlock});
  };

  // A guarded value is recomputed where it is used, so it must be cheap.
  if (guarded && isa<FloatType>(value.getType()))
    return std::nullopt;
  if (numMoving == 0)
    return result(Rule::Uniform, 0);
  if (getWidth(value) > 64 || (getWidth(value) < 8 && !isa<LLVM::ICmpOp>(op)))
    return std::nullopt;

  std::optional<int64_t> first = operands[0].stride;
  if (isa<LLVM::AddOp, LLVM::SubOp, LLVM::GEPOp>(op)) {
    std::optional<int64_t> second = operands[1].stride;
    if (!first || !second)
      return result(Rule::Sum, std::nullopt);
    return result(Rule::Sum, isa<LLVM::SubOp>(op) ? uint64_t(*first) - *second
                                                  : uint64_t(*first) + *second);
  }
  if (isa<LLVM::SelectOp>(op))
    return result(Rule::Choice, operands[1].stride == operands[2].stride
                                    ? operands[1].stride
                                    : std::nullopt);
  if (numMoving != 1)
    return std::nullopt;
  if (isa<LLVM::TruncOp, LLVM::FreezeOp>(op))
    return result(Rule::Same, first);

  unsigned moving = getMovingOperand(op).getOperandNumber();
  if (isa<LLVM::MulOp>(op) || (isa<LLVM::ShlOp>(op) && moving == 0)) {
    std::optional<int64_t> stride = operands[moving].stride;
    std::optional<int64_t> by = getConstantIntValue(op->getOperand(1 - moving));
    if (!stride || !by)
      return result(Rule::Scale, std::nullopt);
    return result(Rule::Scale, isa<LLVM::MulOp>(op)
                                   ? uint64_t(*stride) * *by
                                   : uint64_t(*stride) << (*by & 63));
  }
  return findMonotoneRule(op);
}

Shape ShapeAnalysis::getShapeWithEffects(Operation *op) const {
  auto isUniform = [&](Value value) { return getDefined(value).isUniform(); };
  bool uniform = isa<gpu::SubgroupBroadcastOp>(op);
  if (auto load = dyn_cast<LLVM::LoadOp>(op))
    uniform = isUniform(load.getAddr());
  else if (auto shuffle = dyn_cast<gpu::ShuffleOp>(op))
    uniform = isUniform(shuffle.getValue()) || isUniform(shuffle.getOffset());
  else if (auto reduce = dyn_cast<gpu::SubgroupReduceOp>(op))
    uniform = reduce.getClusterSize().value_or(kWarpSize) >= kWarpSize;
  return uniform ? Shape::uniform() : Shape::varying();
}

void ShapeAnalysis::visitIf(scf::IfOp op) {
  visit(*op.thenBlock());
  if (!op.elseBlock())
    return;
  visit(*op.elseBlock());
  Shape condition = getDefined(op.getCondition());
  for (auto [result, first, second] :
       llvm::zip_equal(op.getResults(), op.thenYield().getOperands(),
                       op.elseYield().getOperands())) {
    Shape a = (*this)[first], b = (*this)[second];
    bool mixes = !condition.isUniform() && a.kind != Shape::Undefined &&
                 b.kind != Shape::Undefined;
    // Only what stands outside the loops over warps can be kept per block.
    shapes[result] =
        mixes ? Shape::varying()
              : withinBlock(join(a, b), condition.perBlock && hasBarrier(op));
  }
}

/// Lanes go round together, so what is carried keeps its shape even if they
/// leave at different times. The results do not.
void ShapeAnalysis::visitWhile(scf::WhileOp op) {
  auto carry = [&](ValueRange from) {
    bool changed = false;
    for (auto [argument, value] :
         llvm::zip_equal(op.getBeforeArguments(), from)) {
      Shape old = (*this)[argument];
      Shape shape = withinBlock(join(old, (*this)[value]), hasBarrier(op));
      changed |= !(shape == old);
      shapes[argument] = shape;
    }
    return changed;
  };
  scf::ConditionOp exit = op.getConditionOp();
  carry(op.getInits());
  do {
    visit(*op.getBeforeBody());
    for (auto [argument, value] :
         llvm::zip_equal(op.getAfterArguments(), exit.getArgs())) {
      Shape shape = withinBlock(join({}, (*this)[value]), hasBarrier(op));
      shapes[argument] = shape;
    }
    visit(*op.getAfterBody());
  } while (carry(op.getYieldOp().getOperands()));

  Shape condition = getDefined(exit.getCondition());
  for (auto [result, argument] :
       llvm::zip_equal(op.getResults(), op.getAfterArguments())) {
    Shape shape = withinBlock((*this)[argument], condition.perBlock);
    shapes[result] = condition.isUniform() || shape.kind == Shape::Undefined
                         ? shape
                         : Shape::varying();
  }
}

void ShapeAnalysis::visit(Block &block) {
  for (Operation &op : block.without_terminator()) {
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      visitIf(branch);
    } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      visitWhile(loop);
    } else if (isa<LLVM::PoisonOp, LLVM::UndefOp>(op)) {
      continue;
    } else if (!isElementwise(&op)) {
      Shape shape = getShapeWithEffects(&op);
      for (Value result : op.getResults())
        shapes[result] = shape;
    } else if (auto found = findRule(&op)) {
      rules[op.getResult(0)] = found->first;
      shapes[op.getResult(0)] = found->second;
    } else {
      rules.erase(op.getResult(0));
      shapes[op.getResult(0)] = Shape::varying();
    }
  }
}
