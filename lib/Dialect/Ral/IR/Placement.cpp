//===- Placement.cpp - Puts a buffer in a kind of memory ------------------===//

#include "disc-ral/Dialect/Ral/IR/Placement.h"

#include "disc-ral/Backends/Backend.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

void disc_ral::copyTensor(OpBuilder &b, Location loc, Value from, Value to) {
  auto op = memref::CopyOp::create(b, loc, from, to);
  auto function = op->getParentOfType<FunctionOpInterface>();
  if (DeviceAttr device = function ? getDevice(function) : nullptr;
      device && device.getBackend().hasOwnMemory() &&
      !op->getParentOfType<gpu::LaunchOp>())
    op->setAttr(kResidentAttr, b.getUnitAttr());
}

void disc_ral::placeIn(Operation *op, Memory memory) {
  IRRewriter rewriter(op);
  if (auto alloc = dyn_cast<memref::AllocOp>(op))
    rewriter.replaceOpWithNewOp<AllocOp>(op, alloc.getType(), memory,
                                         alloc.getDynamicSizes(),
                                         alloc.getAlignmentAttr());
  else if (auto get = dyn_cast<memref::GetGlobalOp>(op))
    rewriter.replaceOpWithNewOp<GetGlobalOp>(op, get.getType(), memory,
                                             get.getName());
  else if (auto copy = dyn_cast<memref::CopyOp>(op))
    rewriter.replaceOpWithNewOp<CopyOp>(op, copy.getSource(), copy.getTarget());
  else if (auto take = dyn_cast<TakeOp>(op))
    take.setMemory(memory);
  else if (auto own = dyn_cast<gpu::AllocOp>(op);
           own && memory == Memory::managed)
    own.setHostShared(true);
}
