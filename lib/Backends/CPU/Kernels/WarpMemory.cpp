//===- WarpMemory.cpp - Loads, stores and atomics of a group --------------===//

#include "Backends/Common/Warps.h"
#include "Schedule.h"
#include "WarpEmitter.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = LLVM::ICmpPredicate;

/// Loads this many elements apart or fewer are one load and a shuffle.
static constexpr int64_t kMaxShuffledStride = 4;

/// The distance in elements of an access that can be a load and a shuffle, or
/// else zero.
static int64_t getShuffledStep(Operation *op, std::optional<int64_t> stride,
                               int64_t bytes) {
  if (!isa<LLVM::LoadOp>(op) || !stride || *stride % bytes != 0)
    return 0;
  int64_t step = *stride / bytes;
  return llvm::AbsoluteValue(step) <= kMaxShuffledStride ? step : 0;
}

Values WarpEmitter::emitConsecutive(const Access &access, Value address) {
  Mask mask = access.mask;
  Value stored = access.stored ? getVector(access.stored) : nullptr;
  // No other host thread uses our own memory, and it has room around it, so
  // the lanes that are off can touch it too. Masked stores are slow.
  const Buffer *buffer = kernel.findBuffer(access.address);
  bool isOurs = buffer && (buffer->kind != CpuBufferKind::Private ||
                           buffer->isInterleaved);
  if (!mask.isFull() && !isOurs) {
    if (stored) {
      LLVM::MaskedStoreOp::create(b, stored, address, mask.lanes,
                                  access.alignment);
      return {};
    }
    return {LLVM::MaskedLoadOp::create(b, access.type, address, mask.lanes,
                                       b.zero(access.type), access.alignment)};
  }

  auto load = [&]() -> Value {
    return LLVM::LoadOp::create(b, access.type, address, access.alignment);
  };
  if (!stored)
    return {load()};
  if (!mask.isFull())
    stored = b.select(mask.lanes, stored, load());
  LLVM::StoreOp::create(b, stored, address, access.alignment);
  return {};
}

Values WarpEmitter::emitStrided(const Access &access, const Line &line) {
  Type element = access.type.getElementType();
  std::optional<int64_t> stride = shapes[access.address].stride;
  if (!access.stored && stride == 0)
    return {b.splat(
        LLVM::LoadOp::create(b, element, line.base, access.alignment), width)};
  if (!access.mask.isFull())
    return emitScattered(access);

  // Everything between the first and the last lane is in the same buffer.
  if (int64_t step = getShuffledStep(access.op, stride, access.bytes)) {
    int64_t span = std::abs(step) * (width - 1);
    Value lowest = b.offset(line.base, step < 0 ? -span * access.bytes : 0);
    Value all = LLVM::LoadOp::create(b, VectorType::get(span + 1, element),
                                     lowest, access.alignment);
    return {b.slice(all, step < 0 ? span : 0, width, step)};
  }

  if (isCompact)
    return emitScattered(access);
  Value vector = access.stored ? getVector(access.stored) : b.zero(access.type);
  Value address = line.base, distance = getStride(access.address, line);
  for (unsigned lane = 0; lane < width; ++lane) {
    if (access.stored)
      LLVM::StoreOp::create(b, b.extract(vector, lane), address,
                            access.alignment);
    else
      vector = b.insert(
          vector, LLVM::LoadOp::create(b, element, address, access.alignment),
          lane);
    address = b.offset(address, distance);
  }
  return access.stored ? Values() : Values{vector};
}

Values WarpEmitter::emitScattered(const Access &access) {
  // Without the instruction, LLVM makes a branch per lane of a masked gather.
  if (isCompact || (!access.mask.isFull() && !hasAvx512))
    return emitPerLane(access.op, access.mask);
  Value lanes = access.mask.isFull()
                    ? b.constant(getVectorType(b.getI1Type()), 1)
                    : access.mask.lanes;
  Value addresses = getVector(access.address);
  if (access.stored) {
    LLVM::masked_scatter::create(b, getVector(access.stored), addresses, lanes,
                                 access.alignment);
    return {};
  }
  return {LLVM::masked_gather::create(b, access.type, addresses, lanes,
                                      b.zero(access.type), access.alignment)};
}

void WarpEmitter::emitAccess(Operation *op, Mask mask) {
  auto store = dyn_cast<LLVM::StoreOp>(op);
  Value address = op->getOperands().back();
  Shape shape = shapes.getDefined(address);
  if (shape.isUniform()) {
    // Of the lanes that store to one place, any may win.
    Values operands;
    if (store)
      operands.push_back(getLane(store.getValue(), getFirstLane(mask)));
    operands.push_back(getLine(address).base);
    Operation *scalar = b.rebuild(op, operands, op->getResultTypes());
    return unpack(op->getResults(), scalar->getResults());
  }

  int64_t bytes = getAccessBytes(op);
  auto isPlain = [](auto op) {
    return !op.getVolatile_() &&
           op.getOrdering() == LLVM::AtomicOrdering::not_atomic;
  };
  if (bytes == 0 ||
      !(store ? isPlain(store) : isPlain(cast<LLVM::LoadOp>(op)))) {
    scalarized.insert(op);
    return unpack(op->getResults(), emitPerLane(op, mask));
  }

  auto alignment = op->getAttrOfType<IntegerAttr>("alignment");
  Value value = store ? store.getValue() : op->getResult(0);
  Access access{op,
                mask,
                address,
                store ? value : nullptr,
                getVectorType(value.getType()),
                bytes,
                static_cast<unsigned>(alignment ? alignment.getInt() : bytes)};
  if (std::optional<Values> results = emitButterfly(access))
    return unpack(op->getResults(), *results);
  if (shape.stride != bytes && (store || shape.stride != 0) &&
      getShuffledStep(op, shape.stride, bytes) == 0)
    scalarized.insert(op);
  if (shape.kind == Shape::Varying)
    return unpack(op->getResults(), emitScattered(access));

  Line line = getLine(address);
  auto choose = [&](Value condition, function_ref<Values()> likely,
                    function_ref<Values()> otherwise) {
    auto scoped = [&](function_ref<Values()> body) {
      Scope scope(*this);
      return body();
    };
    if (!condition)
      return likely();
    return b.ifElse(
        condition, [&] { return scoped(likely); },
        [&] { return scoped(otherwise); });
  };
  auto consecutive = [&] { return emitConsecutive(access, line.base); };
  auto strided = [&] { return emitStrided(access, line); };
  auto linear = [&] {
    if (shape.stride)
      return shape.stride == bytes ? consecutive() : strided();
    return choose(b.compare(Predicate::eq, line.stride, b.i64(bytes)),
                  consecutive, strided);
  };
  unpack(op->getResults(),
         choose(line.guard, linear, [&] { return emitPerLane(op, mask); }));
}

static std::optional<gpu::AllReduceOperation>
getReduction(LLVM::AtomicBinOp op) {
  using Kind = gpu::AllReduceOperation;
  switch (op) {
  case LLVM::AtomicBinOp::add:
  case LLVM::AtomicBinOp::fadd:
    return Kind::ADD;
  case LLVM::AtomicBinOp::_and:
    return Kind::AND;
  case LLVM::AtomicBinOp::_or:
    return Kind::OR;
  case LLVM::AtomicBinOp::_xor:
    return Kind::XOR;
  case LLVM::AtomicBinOp::max:
    return Kind::MAXSI;
  case LLVM::AtomicBinOp::min:
    return Kind::MINSI;
  case LLVM::AtomicBinOp::umax:
    return Kind::MAXUI;
  case LLVM::AtomicBinOp::umin:
    return Kind::MINUI;
  case LLVM::AtomicBinOp::fmax:
    return Kind::MAXNUMF;
  case LLVM::AtomicBinOp::fmin:
    return Kind::MINNUMF;
  case LLVM::AtomicBinOp::fmaximum:
    return Kind::MAXIMUMF;
  case LLVM::AtomicBinOp::fminimum:
    return Kind::MINIMUMF;
  default:
    return std::nullopt;
  }
}

void WarpEmitter::emitAtomic(LLVM::AtomicRMWOp op, Mask mask) {
  std::optional<gpu::AllReduceOperation> kind = getReduction(op.getBinOp());
  // A block runs on one host thread, so its own memory needs no lock.
  bool isOurs = kind && kernel.findBuffer(op.getPtr());
  auto update = [&](ValueRange operands) -> Values {
    if (!isOurs)
      return b.rebuild(op, operands, op.getType())->getResults();
    Value old = LLVM::LoadOp::create(b, op.getType(), operands[0]);
    LLVM::StoreOp::create(b, combine(b, b.getLoc(), *kind, old, operands[1]),
                          operands[0]);
    return {old};
  };

  if (op->use_empty() && kind && shapes.getDefined(op.getPtr()).isUniform()) {
    update({getLine(op.getPtr()).base,
            reduce(*kind, getVector(op.getVal()), mask, width)});
    return;
  }
  scalarized.insert(op);
  if (!op->use_empty())
    return unpack(op->getResults(),
                  forEachLane(mask, op->getOperands(), op.getType(), update));
  forEachLane(mask, op->getOperands(), {}, [&](ValueRange operands) {
    update(operands);
    return Values();
  });
}
