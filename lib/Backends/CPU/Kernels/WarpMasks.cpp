//===- WarpMasks.cpp - Which lanes are on ---------------------------------===//

#include "WarpEmitter.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = LLVM::ICmpPredicate;

/// How deep a nest of `and`, `or` and `xor` is evaluated on bits.
static constexpr unsigned kMaxLogicDepth = 6;

Mask WarpEmitter::getMaskOfLanes(Value lanes) {
  Value bits = LLVM::BitcastOp::create(b, b.getIntegerType(width), lanes);
  return {lanes, b.resize(bits, b.getI32Type())};
}

Mask WarpEmitter::getMaskOfBits(Value bits) {
  if (hasAvx512)
    return {LLVM::BitcastOp::create(b, getVectorType(b.getI1Type()),
                                    b.resize(bits, b.getIntegerType(width))),
            bits};
  // LLVM repeats a comparison in each block that uses it, where it would pack
  // any other mask into bytes and spread those out again.
  VectorType type = getVectorType(b.getI32Type());
  SmallVector<int32_t> own;
  for (unsigned lane = 0; lane < width; ++lane)
    own.push_back(static_cast<int32_t>(1u << lane));
  Value ones = LLVM::ConstantOp::create(b, type, b.getI32VectorAttr(own));
  return {b.compare(Predicate::ne,
                    LLVM::AndOp::create(b, b.splat(bits, width), ones),
                    b.zero(type)),
          bits};
}

Value WarpEmitter::getBits(Mask mask) {
  return mask.isFull() ? b.constant(b.getI32Type(), llvm::maxUIntN(width))
                       : mask.bits;
}

/// Bit i tells whether `first + i`, which may wrap, has `predicate` to `bound`.
static Value compareRun(KernelBuilder &b, Predicate predicate, Value first,
                        Value bound) {
  Type type = first.getType(), i64 = b.getI64Type();
  auto limit = [&](Value count) {
    return LLVM::UMinOp::create(b, b.resize(count, i64), b.i64(32));
  };
  auto bitAt = [&](Value lane) {
    return LLVM::ShlOp::create(b, b.i64(1), limit(lane));
  };
  auto bitsBelow = [&](Value lane) { return b.sub(bitAt(lane), b.i64(1)); };
  auto isOneOf = [&](std::initializer_list<Predicate> predicates) {
    return llvm::is_contained(predicates, predicate);
  };
  if (isOneOf(
          {Predicate::slt, Predicate::sle, Predicate::sgt, Predicate::sge})) {
    Value sign = b.constant(
        type, APInt::getSignMask(type.getIntOrFloatBitWidth()).getSExtValue());
    first = LLVM::XOrOp::create(b, first, sign);
    bound = LLVM::XOrOp::create(b, bound, sign);
  }
  Value bits = b.i64(0);
  if (!isOneOf({Predicate::eq, Predicate::ne})) {
    Value afterWrap = LLVM::ShlOp::create(b, bitsBelow(bound),
                                          limit(b.sub(b.zero(type), first)));
    bits = LLVM::OrOp::create(
        b, bitsBelow(LLVM::USubSat::create(b, bound, first)), afterWrap);
  }
  if (!isOneOf(
          {Predicate::slt, Predicate::ult, Predicate::sge, Predicate::uge}))
    bits = LLVM::OrOp::create(b, bits, bitAt(b.sub(bound, first)));
  if (isOneOf({Predicate::ne, Predicate::sge, Predicate::uge, Predicate::sgt,
               Predicate::ugt}))
    bits = LLVM::XOrOp::create(b, bits, b.i64(-1));
  return b.resize(bits, b.getI32Type());
}

Value WarpEmitter::findScalarBits(Value condition, unsigned depth) {
  Shape shape = shapes.getDefined(condition);
  if (shape.isUniform())
    return b.resize(getLine(condition).base, b.getI32Type(), /*isSigned=*/true);
  if (Value bits = findBitTest(condition))
    return bits;
  if (!shape.guarded || depth == kMaxLogicDepth)
    return nullptr;
  Operation *op = condition.getDefiningOp();
  if (isa<LLVM::AndOp, LLVM::OrOp, LLVM::XOrOp>(op)) {
    Value lhs = findScalarBits(op->getOperand(0), depth + 1);
    Value rhs = lhs ? findScalarBits(op->getOperand(1), depth + 1) : nullptr;
    return rhs ? b.rebuild(op, {lhs, rhs}, lhs.getType())->getResult(0)
               : nullptr;
  }
  auto compare = dyn_cast<LLVM::ICmpOp>(op);
  if (!compare || !shapes.getDefined(compare.getRhs()).isUniform())
    return nullptr;
  Shape moving = shapes[compare.getLhs()];
  if (!moving.isExact() || moving.stride != 1)
    return nullptr;
  return compareRun(b, compare.getPredicate(), getLine(compare.getLhs()).base,
                    getLine(compare.getRhs()).base);
}

Mask WarpEmitter::restrict(Mask mask, Value condition, bool value) {
  if (Value bits = findScalarBits(condition)) {
    bits = LLVM::FreezeOp::create(b, bits);
    if (!value)
      bits = LLVM::XOrOp::create(b, bits, b.constant(bits.getType(), -1));
    return getMaskOfBits(LLVM::AndOp::create(b, bits, getBits(mask)));
  }
  // A lane that is off may hold poison.
  Value lanes = LLVM::FreezeOp::create(b, getVector(condition));
  if (!value)
    lanes = LLVM::XOrOp::create(b, lanes, b.constant(lanes.getType(), 1));
  if (!mask.isFull())
    lanes = LLVM::AndOp::create(b, lanes, mask.lanes);
  return getMaskOfLanes(lanes);
}

Value WarpEmitter::isAny(Mask mask) {
  return b.compare(Predicate::ne, getBits(mask), b.zero(b.getI32Type()));
}

Value WarpEmitter::isAll(Value bits) {
  return b.compare(Predicate::eq, bits, getBits({}));
}
