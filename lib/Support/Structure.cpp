//===- Structure.cpp - Makes kernel code structured and flat --------------===//

#include "disc-ral/Support/Structure.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

/// Moves the one block of `region` in front of `op`, and replaces `op` by what
/// the block yields.
static void replaceWithBody(Operation *op, Region &region,
                            ValueRange arguments) {
  IRRewriter rewriter(op);
  Operation *terminator = region.front().getTerminator();
  rewriter.inlineBlockBefore(&region.front(), op, arguments);
  rewriter.replaceOp(op, terminator->getOperands());
  rewriter.eraseOp(terminator);
}

LogicalResult disc_ral::liftToStructuredControlFlow(Operation *op) {
  ControlFlowToSCFTransformation transformation;
  IRRewriter rewriter(op);
  WalkResult result = op->walk([&](Operation *nested) {
    for (Region &region : nested->getRegions()) {
      if (region.empty() || region.hasOneBlock())
        continue;
      (void)eraseUnreachableBlocks(rewriter, region);
      DominanceInfo dominance(nested);
      if (failed(transformCFGToSCF(region, transformation, dominance)))
        return WalkResult::interrupt();
      if (!region.hasOneBlock()) {
        nested->emitOpError("has control flow that cannot be structured");
        return WalkResult::interrupt();
      }
    }
    if (isa<scf::ExecuteRegionOp, memref::AllocaScopeOp>(nested))
      replaceWithBody(nested, nested->getRegion(0), {});
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

static LogicalResult inlineUnder(Operation *root, const SymbolTable &symbols,
                                 function_ref<bool(func::FuncOp)> shouldInline,
                                 StringRef why,
                                 SmallPtrSetImpl<Operation *> &active) {
  SmallVector<func::CallOp> calls;
  root->walk([&](func::CallOp call) { calls.push_back(call); });
  for (func::CallOp call : calls) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callee || callee.isExternal() || !shouldInline(callee))
      continue;
    if (!active.insert(callee).second)
      return call.emitOpError()
             << "to '" << call.getCallee() << "' is recursive, " << why;
    OwningOpRef<func::FuncOp> copy = callee.clone();
    if (failed(disc_ral::liftToStructuredControlFlow(*copy)) ||
        failed(inlineUnder(*copy, symbols, shouldInline, why, active)))
      return failure();
    active.erase(callee);
    replaceWithBody(call, copy->getBody(), call.getOperands());
  }
  return success();
}

LogicalResult
disc_ral::inlineCalls(Operation *root, const SymbolTable &symbols,
                      function_ref<bool(func::FuncOp)> shouldInline,
                      StringRef why) {
  SmallPtrSet<Operation *, 8> active;
  return inlineUnder(root, symbols, shouldInline, why, active);
}
