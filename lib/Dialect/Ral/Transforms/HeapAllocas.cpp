//===- HeapAllocas.cpp - Moves allocas off the stack ----------------------===//

#include "HeapAllocas.h"

#include "disc-ral/Support/Allocas.h"

using namespace mlir;

memref::AllocOp disc_ral::moveToHeap(memref::AllocaOp alloca) {
  ImplicitLocOpBuilder builder(alloca.getLoc(), alloca);
  auto alloc = memref::AllocOp::create(
      builder, alloca.getType(), alloca.getDynamicSizes(),
      alloca.getSymbolOperands(), alloca.getAlignmentAttr());
  alloca.replaceAllUsesWith(alloc.getResult());
  alloca.erase();

  if (!alloc->getBlock()->isEntryBlock() || mayLeaveBlock(alloc))
    return alloc;
  for (Block &block : *alloc->getParentRegion()) {
    if (block.getNumSuccessors() != 0)
      continue;
    builder.setInsertionPoint(block.getTerminator());
    memref::DeallocOp::create(builder, alloc);
  }
  return alloc;
}
