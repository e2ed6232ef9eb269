//===- WarpButterflies.cpp - Accesses at `i ^ distance` -------------------===//
//
// Sorting networks and transforms pair each thread with one whose index differs
// in some bits. An aligned group then touches one aligned run of elements, in
// another order: one vector and a permutation, instead of a gather.
//

#include "WarpEmitter.h"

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
