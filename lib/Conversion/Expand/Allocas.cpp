//===- Allocas.cpp - Keeps the stack constant in loops --------------------===//

#include "disc-ral/Support/Allocas.h"
#include "Expand.h"

using namespace mlir;

void disc_ral::hoistAlloca(Operation *op) {
  auto alloca = dyn_cast<memref::AllocaOp>(op);
  if (!alloca || alloca->getNumOperands() != 0 || mayLeaveBlock(alloca))
    return;
  Operation *scope = op->getParentOp();
  while (isa_and_present<scf::SCFDialect>(scope->getDialect()) ||
         isa<memref::AllocaScopeOp>(scope) ||
         scope->getName().getDialectNamespace() == "affine")
    scope = scope->getParentOp();
  Block &entry = scope->getRegion(0).front();
  if (isa<FunctionOpInterface>(scope) && op->getBlock() != &entry)
    op->moveBefore(&entry, entry.begin());
}
