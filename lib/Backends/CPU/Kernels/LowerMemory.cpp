//===- LowerMemory.cpp - A kernel's own buffers ---------------------------===//

#include "ThreadLowering.h"
#include "disc-ral/Support/Allocas.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Each run of an allocation gives new memory. What an earlier run gave can be
/// alive only as a value that a loop carries, so with one buffer more than
/// there are such values, one is always free.
FailureOr<Value> ThreadLowering::createFreshBuffer(Operation *op) {
  auto type = cast<MemRefType>(op->getResult(0).getType());
  auto alignment = op->getAttrOfType<IntegerAttr>("alignment");
  auto create = [&] {
    return createBuffer(function, converter, op->getLoc(), type,
                        isWorkgroupMemory(type) ? CpuBufferKind::Workgroup
                                                : CpuBufferKind::Private,
                        alignment ? alignment.getInt() : 1);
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

LogicalResult ThreadLowering::replaceMemory(Operation *op) {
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
    auto global = symbols.lookup<memref::GlobalOp>(get.getName());
    Value &shared = sharedBuffers[get.getNameAttr()];
    // An empty global stands for dynamic shared memory, as in CUDA.
    buffer = shared ? shared
                    : createBuffer(function, converter, op->getLoc(), type,
                                   type.getNumElements() == 0
                                       ? CpuBufferKind::Dynamic
                                       : CpuBufferKind::Workgroup,
                                   global.getAlignment().value_or(1));
    shared = buffer.value_or(nullptr);
  } else if (isa<gpu::DynamicSharedMemoryOp>(op)) {
    Value empty =
        *createBuffer(function, converter, op->getLoc(),
                      type.clone(ArrayRef<int64_t>{0}), CpuBufferKind::Dynamic);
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
