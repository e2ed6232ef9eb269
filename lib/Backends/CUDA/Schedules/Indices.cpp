//===- Indices.cpp - Arithmetic on positions ------------------------------===//

#include "GridEmitter.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Larger constants are not peeled, since a narrow position might wrap without.
static constexpr int64_t kMaxOffset = 1 << 24;
/// Stands for the multiple of zero, and bounds all others.
static constexpr int64_t kMaxMultiple = 1 << 16;

static int64_t getLowestBit(int64_t number) {
  return int64_t{1} << llvm::countr_zero(uint64_t(number | kMaxMultiple));
}

Value GridEmitter::index(int64_t value) {
  return constant(isNarrow() ? getI32IntegerAttr(value) : getIndexAttr(value));
}

Value GridEmitter::cast(Value position, Type type) {
  if (position.getType() == type)
    return position;
  if (std::optional<int64_t> known = getConstantIntValue(position))
    return constant(
        getIntegerAttr(type, type.isIndex() ? *known : int32_t(*known)));
  if (auto back = position.getDefiningOp<arith::IndexCastOp>();
      back && back.getIn().getType() == type)
    return back.getIn();
  Value &known = casts[{position, type}];
  if (!known) {
    InsertionGuard guard(*this);
    setInsertionPoint(scopes.at(position.getParentBlock())->end);
    known = arith::IndexCastOp::create(*this, type, position);
  }
  return known;
}

Value GridEmitter::toIndex(Value position) {
  if (position.getType().isIndex())
    return position;
  // So that the constant becomes part of the instruction.
  auto [base, offset] = peel(position);
  return binary<arith::AddIOp>(cast(base, getIndexType()),
                               constant(getIndexAttr(offset)));
}

Value GridEmitter::fromIndex(Value index) {
  // Importers take indices through i64.
  if (auto outer = index.getDefiningOp<arith::IndexCastOp>();
      outer && outer.getIn().getType().isInteger(64))
    if (auto inner = outer.getIn().getDefiningOp<arith::IndexCastOp>())
      index = inner.getIn();
  if (!isNarrow())
    return index;
  auto [base, offset] = peel(index);
  return step(cast(base, getI32Type()), offset);
}

void GridEmitter::reach(const Size &extent) {
  if (isNarrow())
    facts->extents.insert(extent);
}

Value GridEmitter::size(const Size &size) {
  if (!isNarrow())
    return KernelEmitter::size(size);
  reach(size);
  if (std::optional<int64_t> known = size.getConstant())
    return index(*known);
  Value &value = facts->sizes[size];
  if (!value) {
    // Within the variant, so that what is assumed of it holds nowhere else.
    Value wide = KernelEmitter::size(size);
    InsertionGuard guard(*this);
    setInsertionPoint(facts->scope->end);
    value = arith::IndexCastOp::create(*this, getI32Type(), wide);
    sizeOf[value] = size;
  }
  return value;
}

std::pair<Value, int64_t> GridEmitter::peel(Value position) {
  auto isSmall = [](std::optional<int64_t> offset) {
    return offset && *offset >= -kMaxOffset && *offset <= kMaxOffset;
  };
  if (std::optional<int64_t> known = getConstantIntValue(position);
      isSmall(known))
    return {constant(getZeroAttr(position.getType())), *known};
  if (auto sum = position.getDefiningOp<arith::AddIOp>();
      sum && !guarded.contains(position))
    if (std::optional<int64_t> offset = getConstantIntValue(sum.getRhs());
        isSmall(offset))
      return {sum.getLhs(), *offset};
  return {position, 0};
}

Value GridEmitter::step(Value base, int64_t offset) {
  return offset == 0 ? base : binary<arith::AddIOp>(base, index(offset));
}

Value GridEmitter::add(Value a, Value b) {
  auto [x, i] = peel(a);
  auto [y, j] = peel(b);
  return step(x == index(0) ? y : binary<arith::AddIOp>(x, y), i + j);
}

Value GridEmitter::sub(Value a, Value b) {
  auto [x, i] = peel(a);
  auto [y, j] = peel(b);
  return step(binary<arith::SubIOp>(x, y), i - j);
}

Value GridEmitter::mul(Value a, Value b) {
  if (getConstantIntValue(a))
    std::swap(a, b);
  auto [base, offset] = peel(a);
  auto [rest, factor] = peel(b);
  if (rest != index(0))
    return binary<arith::MulIOp>(a, b);
  return step(binary<arith::MulIOp>(base, b), offset * factor);
}

Value GridEmitter::isBelow(Value a, Value b) {
  // All elements of a vector fall on the same side.
  auto [base, offset] = peel(a);
  int64_t unit = std::min(getMultiple(base), getMultiple(b));
  return binary<arith::CmpIOp>(step(base, offset & -unit), b,
                               arith::CmpIPredicate::ult);
}

std::pair<Value, Value> GridEmitter::divide(Value a, Value b) {
  // All elements of a vector have the same quotient.
  auto [base, offset] = peel(a);
  int64_t unit = std::min(getMultiple(base), getMultiple(b));
  a = step(base, offset & -unit);
  // What has no elements is never indexed, but the host may compute this.
  b = max(b, index(1));
  Value remainder = binary<arith::RemUIOp>(a, b);
  if (remainder.getDefiningOp<arith::RemUIOp>())
    multiples[remainder] = std::min(unit, getMultiple(a));
  return {binary<arith::DivUIOp>(a, b), add(remainder, offset & (unit - 1))};
}

Value GridEmitter::roundUpByDoubling(Value a, int64_t least, int64_t most) {
  Value rounded = index(least);
  for (int64_t passed = least; passed < most; passed *= 2)
    rounded = select(isBelow(index(passed), a), index(2 * passed), rounded);
  return rounded;
}

int64_t GridEmitter::getMultiple(const Size &size) {
  int64_t multiple = kMaxMultiple;
  for (const auto &[unknowns, factor] : size.getTerms())
    multiple = std::min(multiple, getLowestBit(factor));
  for (const auto &[assumed, width] : facts->multiples)
    if (std::optional<Size> rest = size.divide(assumed))
      multiple = std::max(
          multiple, width * getLowestBit(rest->getConstant().value_or(1)));
  if (size.getTerms().size() < 2)
    return multiple;
  int64_t ofTerms = kMaxMultiple;
  for (const auto &[unknowns, factor] : size.getTerms())
    ofTerms = std::min(ofTerms, getMultiple(Size::term(unknowns, factor)));
  return std::max(multiple, ofTerms);
}

int64_t GridEmitter::getMultiple(Value position) {
  if (std::optional<int64_t> known = getConstantIntValue(position))
    return getLowestBit(*known);
  if (auto found = sizeOf.find(position); found != sizeOf.end())
    return getMultiple(found->second);
  if (auto found = multiples.find(position); found != multiples.end())
    return found->second;
  auto ofAll = [&](ValueRange values) {
    int64_t multiple = kMaxMultiple;
    for (Value value : values)
      multiple = std::min(multiple, getMultiple(value));
    return multiple;
  };
  int64_t multiple = 1;
  Operation *op = position.getDefiningOp();
  if (scf::ForOp loop = scf::getForInductionVarOwner(position))
    multiple = ofAll({loop.getLowerBound(), loop.getStep()});
  else if (isa_and_present<arith::AddIOp, arith::SubIOp, arith::MinUIOp,
                           arith::MaxUIOp, arith::IndexCastOp>(op))
    multiple = ofAll(op->getOperands());
  else if (isa_and_present<arith::SelectOp>(op))
    multiple = ofAll(op->getOperands().drop_front());
  else if (isa_and_present<arith::MulIOp>(op))
    multiple = std::min(kMaxMultiple, getMultiple(op->getOperand(0)) *
                                          getMultiple(op->getOperand(1)));
  return multiples[position] = multiple;
}

Value GridEmitter::guard(Value position, Value condition) {
  if (!condition || matchPattern(condition, m_One()))
    return position;
  auto [base, offset] = peel(position);
  Value &copy = copies[{base, condition}];
  if (!copy) {
    Scope *first = scopes.at(base.getParentBlock());
    Scope *second = scopes.at(condition.getParentBlock());
    InsertionGuard guard(*this);
    setInsertionPoint((first->depth > second->depth ? first : second)->end);
    copy = arith::AddIOp::create(*this, base, index(0));
    guarded.insert(copy);
    Value all = both(findCondition(base), condition);
    conditions[copy] = all;
  }
  return step(copy, offset);
}

bool GridEmitter::prefersGuards(const Size &boundary) {
  // Elements in separate branches could not be one vector.
  return isWide() && getMultiple(boundary) >= 4;
}

Value GridEmitter::findCondition(Value position) {
  if (auto found = conditions.find(position); found != conditions.end())
    return found->second;
  Value condition;
  if (Operation *op = position.getDefiningOp())
    for (Value operand : op->getOperands())
      condition = both(condition, findCondition(operand));
  return conditions[position] = condition;
}
