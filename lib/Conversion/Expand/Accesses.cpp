//===- Accesses.cpp - Memory ops that go element by element ---------------===//

#include "Expand.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Whether LLVM lays `vector` out as the elements of `memref` lie. It packs
/// elements that are not whole bytes, and has one-dimensional vectors only.
static bool isNative(VectorType vector, MemRefType memref) {
  Type element = memref.getElementType();
  if (!element.isIntOrIndexOrFloat() || vector.isScalable() ||
      vector.getRank() > memref.getRank())
    return true;
  unsigned bits = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  return vector.getRank() <= 1 && bits >= 8 && llvm::isPowerOf2_32(bits) &&
         (vector.getNumElements() == 1 || memref.isLastDimUnitStride());
}

template <typename Op>
static void accessEachElement(Op op, Value mask, Value vector) {
  VectorType type = op.getVectorType();
  if (isNative(type, op.getMemRefType()))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  bool loads = op->getNumResults() != 0;
  if (!vector)
    vector = arith::ConstantOp::create(b, b.getZeroAttr(type));
  // These two ops pass over no element of memory.
  constexpr bool packs =
      llvm::is_one_of<Op, vector::ExpandLoadOp, vector::CompressStoreOp>::value;
  SmallVector<Value> next(op.getIndices());
  for (int64_t i = 0; i < type.getNumElements(); ++i) {
    SmallVector<int64_t> position =
        delinearize(i, computeStrides(type.getShape()));
    Value isOn = mask ? vector::ExtractOp::create(b, mask, position) : Value();
    SmallVector<Value> indices = next;
    if (packs)
      next.back() = arith::AddIOp::create(
          b, next.back(),
          arith::IndexCastUIOp::create(b, b.getIndexType(), isOn));
    else
      for (auto [index, step] :
           llvm::zip(llvm::reverse(indices), llvm::reverse(position)))
        index = arith::AddIOp::create(b, index,
                                      arith::ConstantIndexOp::create(b, step));
    Value element = vector::ExtractOp::create(b, vector, position);
    auto access = [&]() -> Value {
      if (loads)
        return memref::LoadOp::create(b, op.getBase(), indices);
      memref::StoreOp::create(b, element, op.getBase(), indices);
      return element;
    };
    Value result = !mask ? access()
                         : scf::IfOp::create(
                               b, isOn,
                               [&](OpBuilder &, Location) {
                                 scf::YieldOp::create(b, access());
                               },
                               [&](OpBuilder &, Location) {
                                 scf::YieldOp::create(b, element);
                               })
                               .getResult(0);
    if (loads)
      vector = vector::InsertOp::create(b, result, vector, position);
  }
  if (loads)
    op->getResult(0).replaceAllUsesWith(vector);
  op.erase();
}

void disc_ral::expandVectorAccess(Operation *op) {
  if (auto load = dyn_cast<vector::LoadOp>(op))
    accessEachElement(load, nullptr, nullptr);
  else if (auto store = dyn_cast<vector::StoreOp>(op))
    accessEachElement(store, nullptr, store.getValueToStore());
  else if (auto load = dyn_cast<vector::MaskedLoadOp>(op))
    accessEachElement(load, load.getMask(), load.getPassThru());
  else if (auto store = dyn_cast<vector::MaskedStoreOp>(op))
    accessEachElement(store, store.getMask(), store.getValueToStore());
  else if (auto load = dyn_cast<vector::ExpandLoadOp>(op))
    accessEachElement(load, load.getMask(), load.getPassThru());
  else if (auto store = dyn_cast<vector::CompressStoreOp>(op))
    accessEachElement(store, store.getMask(), store.getValueToStore());
}

static void limitAlignment(Value buffer, uint64_t known) {
  Type element = getElementTypeOrSelf(buffer);
  for (Operation *user : buffer.getUsers()) {
    if (isa<memref::LoadOp, memref::StoreOp, vector::LoadOp, vector::StoreOp,
            vector::MaskedLoadOp, vector::MaskedStoreOp, vector::GatherOp,
            vector::ScatterOp>(user)) {
      if (!user->hasAttr("alignment") &&
          (element.isIntOrIndexOrFloat() ||
           isa<VectorType, ComplexType>(element)) &&
          known < DataLayout().getTypeSize(element).getKnownMinValue())
        user->setAttr("alignment", Builder(user).getI64IntegerAttr(known));
      continue;
    }
    for (Value result : user->getResults())
      if (isa<MemRefType>(result.getType()))
        limitAlignment(result, known);
  }
}

void disc_ral::markShiftedAccesses(Operation *op) {
  auto view = dyn_cast<memref::ViewOp>(op);
  if (int64_t shift =
          view ? getConstantIntValue(view.getByteShift()).value_or(0) : 0)
    limitAlignment(view, uint64_t{1} << llvm::countr_zero<uint64_t>(shift));
}

/// Upstream decomposes this op on tensors only.
void disc_ral::expandSoftmax(Operation *op) {
  auto softmax = dyn_cast<linalg::SoftmaxOp>(op);
  if (!softmax || !softmax.hasPureBufferSemantics())
    return;
  auto type = dyn_cast<FloatType>(getElementTypeOrSelf(softmax.getInput()));
  if (!type || type != getElementTypeOrSelf(softmax.getOutput()))
    return;

  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value input = softmax.getInput(), output = softmax.getOutput();
  Value zero = arith::ConstantIndexOp::create(b, 0),
        one = arith::ConstantIndexOp::create(b, 1);
  SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
      b, b.getLoc(), memref::getMixedSizes(b, b.getLoc(), input));
  Value length = std::exchange(sizes[softmax.getDimension()], one);
  FloatType wide = type.getWidth() < 32 ? b.getF32Type() : type;
  auto convert = [&](Value x, Type to) {
    return convertScalarToDtype(b, b.getLoc(), x, to, /*isUnsignedCast=*/false);
  };
  auto load = [&](ValueRange at) {
    return convert(memref::LoadOp::create(b, input, at), wide);
  };
  auto emitRow = [&](OpBuilder &, Location, ValueRange row) {
    auto fold = [&](double start, function_ref<Value(ValueRange, Value)> body) {
      return scf::ForOp::create(
                 b, zero, length, one,
                 ValueRange(
                     arith::ConstantOp::create(b, b.getFloatAttr(wide, start))),
                 [&](OpBuilder &, Location, Value i, ValueRange state) {
                   SmallVector<Value> at(row);
                   at[softmax.getDimension()] = i;
                   scf::YieldOp::create(b, body(at, state[0]));
                 })
          .getResult(0);
    };
    Value max = fold(-INFINITY, [&](ValueRange at, Value max) -> Value {
      return arith::MaxNumFOp::create(b, max, load(at));
    });
    auto getTerm = [&](ValueRange at) -> Value {
      return math::ExpOp::create(b, arith::SubFOp::create(b, load(at), max));
    };
    // The output holds the terms meanwhile, unless that would round them.
    Value sum = fold(0, [&](ValueRange at, Value sum) -> Value {
      Value term = getTerm(at);
      if (wide == type)
        memref::StoreOp::create(b, term, output, at);
      return arith::AddFOp::create(b, sum, term);
    });
    fold(0, [&](ValueRange at, Value unused) {
      Value term =
          wide == type ? memref::LoadOp::create(b, output, at) : getTerm(at);
      memref::StoreOp::create(
          b, convert(arith::DivFOp::create(b, term, sum), type), output, at);
      return unused;
    });
  };
  scf::buildLoopNest(b, b.getLoc(), SmallVector<Value>(sizes.size(), zero),
                     sizes, SmallVector<Value>(sizes.size(), one), emitRow);
  op->erase();
}
