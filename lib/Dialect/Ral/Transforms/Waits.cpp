//===- Waits.cpp - Where the host waits for the stream --------------------===//

#include "disc-ral/Dialect/Ral/Transforms/Waits.h"

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

bool disc_ral::waitsForAll(Operation *op) {
  return isa<WaitOp, gpu::WaitOp>(op) &&
         op->getNumOperands() + op->getNumResults() == 0;
}

void disc_ral::insertWaits(Block &block, bool pending,
                           function_ref<bool(Operation *)> needsWait,
                           function_ref<bool(Operation *)> usesStream) {
  for (Operation &op : block) {
    bool accesses = false, enqueues = false;
    op.walk([&](Operation *nested) {
      accesses |= needsWait(nested);
      enqueues |= usesStream(nested);
    });
    // One wait serves a whole loop that puts nothing on the stream.
    bool isLoop = isa<LoopLikeOpInterface>(op);
    if (pending && (needsWait(&op) || (accesses && isLoop && !enqueues))) {
      OpBuilder builder(&op);
      WaitOp::create(builder, op.getLoc());
      pending = false;
    }
    if (accesses) {
      for (Region &region : op.getRegions()) {
        for (Block &nested : region) {
          bool inside =
              pending || (enqueues && (isLoop || !region.hasOneBlock()));
          insertWaits(nested, inside, needsWait, usesStream);
        }
      }
    }
    pending = enqueues || (pending && !waitsForAll(&op));
  }
}
