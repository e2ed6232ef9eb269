//===- FlattenMemory.cpp - A kernel's own buffers, and its views ----------===//

#include "Flattener.h"
#include "disc-ral/Support/Allocas.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"

using namespace mlir;
using namespace mlir::disc_ral;

FailureOr<Value> Flattener::createBuffer(Location loc, MemRefType type,
                                         Buffer::Kind kind,
                                         uint64_t alignment) {
  SmallVector<int64_t> strides;
  int64_t last;
  Type element = converter.convertType(type.getElementType());
  if (!element || !type.hasStaticShape() ||
      failed(type.getStridesAndOffset(strides, last)) || last < 0 ||
      llvm::any_of(strides, [](int64_t stride) { return stride < 0; }))
    return emitError(loc) << "a kernel's own memory needs a static shape and "
                             "layout, but this is a "
                          << type;
  for (auto [size, stride] : llvm::zip_equal(type.getShape(), strides))
    last += (size - 1) * stride;

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(&function.front());
  auto memory = LLVM::AllocaOp::create(
      b, loc, b.getPointerType(), element,
      b.i64(type.getNumElements() == 0 ? 0 : last + 1), alignment);
  memory->setAttr(kBufferKindAttr, b.getI32IntegerAttr(kind));
  return b.bridge(
      MemRefDescriptor::fromStaticShape(b, loc, converter, type, memory), type);
}

/// Each run of an allocation gives new memory. What an earlier run gave can be
/// alive only as a value that a loop carries, so with one buffer more than
/// there are such values, one is always free.
FailureOr<Value> Flattener::createFreshBuffer(Operation *op) {
  auto type = cast<MemRefType>(op->getResult(0).getType());
  auto alignment = op->getAttrOfType<IntegerAttr>("alignment");
  auto create = [&] {
    return createBuffer(op->getLoc(), type,
                        isWorkgroupMemory(type) ? Buffer::Workgroup
                                                : Buffer::Private,
                        alignment ? alignment.getInt() : 0);
  };
  FailureOr<Value> first = create();
  if (failed(first) || !mayLeaveBlock(op->getResult(0)))
    return first;

  auto getAllocated = [&](Value memref) {
    return MemRefDescriptor(
               b.bridge(memref, converter.convertType(memref.getType())))
        .allocatedPtr(b, b.getLoc());
  };
  Values carried;
  for (Block *block = op->getBlock(); block != &function.front();
       block = block->getParentOp()->getBlock())
    for (Value argument : block->getArguments())
      if (isa<MemRefType>(argument.getType()) &&
          converter.convertType(argument.getType()))
        carried.push_back(getAllocated(argument));
  if (carried.empty())
    return first;

  Value chosen = getAllocated(*first);
  for (size_t i = 0; i < carried.size(); ++i) {
    Value spare = getAllocated(*create()), isFree;
    for (Value pointer : carried)
      isFree =
          b.both(isFree, b.compare(LLVM::ICmpPredicate::ne, pointer, spare));
    chosen = b.select(isFree, spare, chosen);
  }
  return b.bridge(
      MemRefDescriptor::fromStaticShape(b, b.getLoc(), converter, type, chosen),
      type);
}

LogicalResult Flattener::replaceMemory(Operation *op) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  if (freesWorkgroupMemory(op)) {
    op->erase();
    return success();
  }
  if (!isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp,
           gpu::DynamicSharedMemoryOp>(op))
    return success();
  auto type = cast<MemRefType>(op->getResult(0).getType());
  if (!isWorkgroupMemory(type) && !isa<memref::AllocaOp>(op))
    return success();

  FailureOr<Value> buffer;
  if (auto get = dyn_cast<memref::GetGlobalOp>(op)) {
    auto global = kernelSymbols.lookup<memref::GlobalOp>(get.getName());
    Value &shared = sharedBuffers[get.getNameAttr()];
    // An empty global stands for dynamic shared memory, as in CUDA.
    buffer = shared
                 ? shared
                 : createBuffer(op->getLoc(), type,
                                type.getNumElements() == 0 ? Buffer::Dynamic
                                                           : Buffer::Workgroup,
                                global.getAlignment().value_or(0));
    shared = buffer.value_or(nullptr);
  } else if (isa<gpu::DynamicSharedMemoryOp>(op)) {
    Value empty = *createBuffer(op->getLoc(), type.clone(ArrayRef<int64_t>{0}),
                                Buffer::Dynamic);
    MemRefDescriptor descriptor(empty.getDefiningOp()->getOperand(0));
    descriptor.setSize(b, b.getLoc(), 0, function.getArgument(kDynamicBytes));
    buffer = b.bridge(descriptor, type);
  } else {
    buffer = createFreshBuffer(op);
  }
  if (failed(buffer))
    return failure();
  op->getResult(0).replaceAllUsesWith(*buffer);
  op->erase();
  return success();
}
