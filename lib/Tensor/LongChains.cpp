//===- LongChains.cpp - Keeps compile time linear in long chains ----------===//

#include "LongChains.h"

#include "disc-ral/Dialect/Ral/IR/Placement.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Upstream's bufferization compares each insertion into a buffer with each
/// read of it, along each path between them. It gets no more than this.
static constexpr unsigned kMaxAnalysedInsertions = 32;

void disc_ral::splitLongConcats(func::FuncOp function) {
  function.walk([](tensor::ConcatOp op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    while (op->getNumOperands() > 2 * kConcatGroupSize) {
      SmallVector<Value> parts;
      for (ValueRange rest = op.getInputs(); !rest.empty();) {
        ValueRange group = rest.take_front(kConcatGroupSize);
        parts.push_back(tensor::ConcatOp::create(b, op.getDim(), group));
        rest = rest.drop_front(group.size());
      }
      op->setOperands(parts);
    }
  });
}

/// Whether `value`, a tensor or its buffer, is only read ahead of `writer`,
/// which takes it in `use`.
static bool isReadOnlyBefore(Value value, OpOperand &use) {
  Operation *writer = use.getOwner();
  return llvm::all_of(value.getUses(), [&](OpOperand &other) {
    Operation *user = other.getOwner();
    if (auto buffer = dyn_cast<bufferization::ToBufferOp>(user))
      return buffer.getReadOnly() && isReadOnlyBefore(buffer, use);
    if (isa<memref::ReinterpretCastOp>(user))
      return isReadOnlyBefore(user->getResult(0), use);
    Operation *here = writer->getBlock()->findAncestorOpInBlock(*user);
    return &other == &use ||
           (here && here->isBeforeInBlock(writer) &&
            (isa<tensor::ExtractOp, tensor::DimOp>(user) ||
             (isa<func::CallOp>(user) && user->getNumResults() == 0)));
  });
}

static Value readBuffer(ImplicitLocOpBuilder &b, Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  return bufferization::ToBufferOp::create(
      b, MemRefType::get(type.getShape(), type.getElementType()), tensor,
      /*read_only=*/true);
}

/// Replaces the insertion into `use`. If it `isInPlace`, this has replaced the
/// one before.
static void insertIntoBuffer(OpOperand &use, bool isInPlace) {
  Operation *op = use.getOwner();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value buffer;
  if (isInPlace) {
    buffer = use.get().getDefiningOp()->getOperand(0);
  } else {
    Value old = readBuffer(b, use.get());
    auto type = cast<MemRefType>(old.getType());
    SmallVector<Value> sizes;
    for (int64_t i = 0; i < type.getRank(); ++i)
      if (type.isDynamicDim(i))
        sizes.push_back(memref::DimOp::create(b, old, i));
    buffer = memref::AllocOp::create(b, type, sizes, b.getI64IntegerAttr(64));
    copyTensor(b, b.getLoc(), old, buffer);
  }
  if (auto slice = dyn_cast<tensor::InsertSliceOp>(op)) {
    Value part = memref::SubViewOp::create(b, buffer, slice.getMixedOffsets(),
                                           slice.getMixedSizes(),
                                           slice.getMixedStrides());
    copyTensor(b, b.getLoc(), readBuffer(b, slice.getSource()), part);
  } else {
    auto insert = cast<tensor::InsertOp>(op);
    memref::StoreOp::create(b, insert.getScalar(), buffer, insert.getIndices());
  }
  op->replaceAllUsesWith(bufferization::ToTensorOp::create(
      b, use.get().getType(), buffer, /*restrict=*/true, /*writable=*/false));
  op->erase();
}

void disc_ral::bufferizeLongInsertions(func::FuncOp function) {
  DenseMap<Value, unsigned> lengths;
  SmallVector<std::pair<OpOperand *, bool>> chosen;
  function.walk([&](Operation *op) {
    if (!isa<tensor::InsertOp, tensor::InsertSliceOp>(op))
      return;
    OpOperand &use = op->getOpOperand(1);
    unsigned before = use.get().getParentBlock() == op->getBlock()
                          ? lengths.lookup(use.get())
                          : 0;
    lengths[op->getResult(0)] = before + 1;
    if (before >= kMaxAnalysedInsertions)
      chosen.emplace_back(&use, before > kMaxAnalysedInsertions &&
                                    isReadOnlyBefore(use.get(), use));
  });
  for (auto [use, isInPlace] : chosen)
    insertIntoBuffer(*use, isInPlace);
}
