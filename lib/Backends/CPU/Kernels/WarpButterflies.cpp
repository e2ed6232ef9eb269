//===- WarpButterflies.cpp - Accesses at `i ^ distance` -------------------===//
//
// Sorting networks and transforms pair each thread with one whose index differs
// in some bits. An aligned group then touches one aligned run of elements, in
// another order: one vector and a permutation, instead of a gather. Which of a
// pair leads is a pattern of bits, which scalar code can tell.
//

#include "WarpEmitter.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = LLVM::ICmpPredicate;

/// The ops from an xor of a consecutive and a uniform value to `address`, if
/// they keep neighbours `bytes` apart.
static SmallVector<Operation *> findPath(Value address, int64_t bytes,
                                         const ShapeAnalysis &shapes) {
  SmallVector<Operation *> path;
  uint64_t scale = 1;
  for (Operation *op = address.getDefiningOp(); op;) {
    path.insert(path.begin(), op);
    if (isa<LLVM::SExtOp, LLVM::ZExtOp>(op)) {
      // An aligned run does not wrap, but one with something added might.
      op = op->getOperand(0).getDefiningOp<LLVM::XOrOp>();
      continue;
    }
    if (!isa<LLVM::GEPOp, LLVM::AddOp, LLVM::MulOp, LLVM::XOrOp>(op))
      return {};
    Value moving = op->getOperand(0), fixed = op->getOperand(1);
    if (shapes[moving].isUniform())
      std::swap(moving, fixed);
    if (!shapes[fixed].isUniform())
      return {};
    if (isa<LLVM::XOrOp>(op)) {
      bool fits = shapes[moving].isExact() && shapes[moving].stride == 1 &&
                  scale == uint64_t(bytes);
      return fits ? path : SmallVector<Operation *>();
    }
    if (isa<LLVM::MulOp>(op))
      scale *= getConstantIntValue(fixed).value_or(0);
    op = moving.getDefiningOp();
  }
  return {};
}

/// Lane i of the result is lane `i ^ distance` of `vector`.
Value WarpEmitter::exchangeLanes(Value vector, Value distance) {
  for (unsigned bit = 1; bit < width; bit *= 2) {
    SmallVector<int32_t> partners;
    for (unsigned lane = 0; lane < width; ++lane)
      partners.push_back(lane ^ bit);
    Type type = distance.getType();
    Value isSet = b.compare(
        Predicate::ne, LLVM::AndOp::create(b, distance, b.constant(type, bit)),
        b.zero(type));
    vector = b.select(
        isSet, LLVM::ShuffleVectorOp::create(b, vector, vector, partners),
        vector);
  }
  return vector;
}

std::optional<Values> WarpEmitter::emitButterfly(const Access &access) {
  SmallVector<Operation *> path =
      findPath(access.address, access.bytes, shapes);
  const Buffer *buffer = kernel.findBuffer(access.address);
  bool mayTouchAll = access.mask.isFull() || buffer;
  if (path.empty() || !mayTouchAll || isCompact ||
      llvm::any_of(path, [&](Operation *op) {
        return reloaded.contains(op->getResult(0));
      }))
    return std::nullopt;

  Value counting = path[0]->getOperand(0), fixed = path[0]->getOperand(1);
  if (shapes[counting].isUniform())
    std::swap(counting, fixed);
  Value first = getLine(counting).base, distance = getLine(fixed).base;
  Type type = first.getType();
  Value isAligned = b.compare(
      Predicate::eq, LLVM::AndOp::create(b, first, b.constant(type, width - 1)),
      b.zero(type));
  Value start = LLVM::AndOp::create(b, LLVM::XOrOp::create(b, first, distance),
                                    b.constant(type, -int64_t{width}));
  for (Operation *op : llvm::drop_begin(path)) {
    Values operands;
    for (Value operand : op->getOperands())
      operands.push_back(shapes[operand].isUniform() ? getLine(operand).base
                                                     : start);
    start = b.rebuild(op, operands, op->getResultTypes())->getResult(0);
  }

  auto load = [&] {
    return exchangeLanes(
        LLVM::LoadOp::create(b, access.type, start, access.alignment),
        distance);
  };
  return b.ifElse(
      isAligned,
      [&]() -> Values {
        Scope scope(*this);
        if (!access.stored)
          return {load()};
        Value stored = getVector(access.stored);
        if (!access.mask.isFull())
          stored = b.select(access.mask.lanes, stored, load());
        LLVM::StoreOp::create(b, exchangeLanes(stored, distance), start,
                              access.alignment);
        return {};
      },
      [&] {
        Scope scope(*this);
        return emitPerLane(access.op, access.mask);
      });
}

/// Bit i of the i32 tells whether `first + i` has none of the bits of `tested`.
static Value findClear(KernelBuilder &b, Value first, Value tested) {
  Type type = first.getType(), i32 = b.getI32Type();
  auto hasNone = [&](Value value, Value bits) {
    return b.compare(Predicate::eq, LLVM::AndOp::create(b, value, bits),
                     b.zero(type));
  };
  // The low five bits make a pattern that repeats after 32 values.
  Value all = b.constant(i32, -1), pattern = all;
  for (auto [bit, clear] : llvm::enumerate(ArrayRef<int64_t>{
           0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0x0000ffff}))
    pattern = LLVM::AndOp::create(
        b, pattern,
        b.select(hasNone(tested, b.constant(type, 1 << bit)), all,
                 b.constant(i32, clear)));
  Value period = LLVM::AndOp::create(b, first, b.constant(type, -32));
  Value next = LLVM::AddOp::create(b, period, b.constant(type, 32));
  return LLVM::FshrOp::create(
      b, b.select(hasNone(next, tested), pattern, b.zero(i32)),
      b.select(hasNone(period, tested), pattern, b.zero(i32)),
      b.resize(first, i32));
}

/// Bit i tells whether `x ^ distance` has `predicate` to `x = first + i`, or
/// if mirrored, `x` to it. The highest bit of `distance` decides.
static Value comparePartners(KernelBuilder &b, Predicate predicate, Value first,
                             Value distance, bool isMirrored) {
  Type type = first.getType(), i32 = b.getI32Type();
  auto isOneOf = [&](std::initializer_list<Predicate> predicates) {
    return llvm::is_contained(predicates, predicate);
  };
  Value sign = b.constant(
      type, APInt::getSignMask(type.getIntOrFloatBitWidth()).getSExtValue());
  if (isOneOf({Predicate::slt, Predicate::sle, Predicate::sgt, Predicate::sge}))
    first = LLVM::XOrOp::create(b, first, sign);
  Value zeros = LLVM::CountLeadingZerosOp::create(
      b, type, LLVM::OrOp::create(b, distance, b.constant(type, 1)),
      /*is_zero_poison=*/false);
  Value bits = findClear(b, first, LLVM::LShrOp::create(b, sign, zeros));
  if (isOneOf({Predicate::slt, Predicate::sle, Predicate::ult,
               Predicate::ule}) != isMirrored)
    bits = LLVM::XOrOp::create(b, bits, b.constant(i32, -1));
  bool holdsIfEqual =
      isOneOf({Predicate::sle, Predicate::sge, Predicate::ule, Predicate::uge});
  return b.select(b.compare(Predicate::eq, distance, b.zero(type)),
                  b.constant(i32, holdsIfEqual ? -1 : 0), bits);
}

Value WarpEmitter::findBitTest(Value condition) {
  auto compare = condition.getDefiningOp<LLVM::ICmpOp>();
  if (!compare || reloaded.contains(condition))
    return nullptr;
  Value mixed = compare.getLhs(), other = compare.getRhs();
  bool isMirrored =
      !isa_and_present<LLVM::AndOp, LLVM::XOrOp>(mixed.getDefiningOp());
  if (isMirrored)
    std::swap(mixed, other);
  Operation *op = mixed.getDefiningOp();
  if (!isa_and_present<LLVM::AndOp, LLVM::XOrOp>(op) ||
      reloaded.contains(mixed) ||
      !llvm::is_contained({8u, 16u, 32u, 64u},
                          mixed.getType().getIntOrFloatBitWidth()))
    return nullptr;
  Value counting = op->getOperand(0), fixed = op->getOperand(1);
  if (shapes[counting].isUniform())
    std::swap(counting, fixed);
  if (!shapes[counting].isExact() || shapes[counting].stride != 1 ||
      !shapes[fixed].isUniform())
    return nullptr;

  Predicate predicate = compare.getPredicate();
  bool isEquality = predicate == Predicate::eq || predicate == Predicate::ne;
  if (isa<LLVM::AndOp>(op) ? !isEquality || !matchPattern(other, m_Zero())
                           : isEquality || other != counting)
    return nullptr;
  Value first = getLine(counting).base, bits = getLine(fixed).base;
  if (!isEquality)
    return comparePartners(b, predicate, first, bits, isMirrored);
  Value clear = findClear(b, first, bits);
  return predicate == Predicate::eq
             ? clear
             : LLVM::XOrOp::create(b, clear, b.constant(clear.getType(), -1));
}
