//===- Structure.cpp - Makes kernel code structured and flat --------------===//

#include "disc-ral/Support/Structure.h"

#include "mlir/Conversion/ControlFlowToSCF/ControlFlowToSCF.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

/// Functions that each call the next twice would otherwise never finish.
static constexpr uint64_t kMaxInlinedOps = 1 << 20;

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
    copy->walk([&](Operation *op) {
      if (isa<UnknownLoc>(op->getLoc()))
        op->setLoc(call.getLoc());
    });
    replaceWithBody(call, copy->getBody(), call.getOperands());
  }
  return success();
}

/// The ops that inlining would add to `root`. Recursion adds none.
static uint64_t countInlined(Operation *root, const SymbolTable &symbols,
                             function_ref<bool(func::FuncOp)> shouldInline,
                             DenseMap<Operation *, uint64_t> &sizes) {
  uint64_t total = 0;
  root->walk([&](func::CallOp call) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callee || callee.isExternal() || !shouldInline(callee))
      return;
    if (sizes.try_emplace(callee, 0).second) {
      uint64_t size = countInlined(callee, symbols, shouldInline, sizes);
      callee.walk([&](Operation *) { ++size; });
      sizes[callee] = size;
    }
    total = std::min(total + sizes[callee], kMaxInlinedOps + 1);
  });
  return total;
}

LogicalResult
disc_ral::inlineCalls(Operation *root, const SymbolTable &symbols,
                      function_ref<bool(func::FuncOp)> shouldInline,
                      StringRef why) {
  DenseMap<Operation *, uint64_t> sizes;
  if (countInlined(root, symbols, shouldInline, sizes) > kMaxInlinedOps)
    return emitError(root->getLoc())
           << "'" << root->getName()
           << "' is past a limit: inlining its calls may add at most "
           << kMaxInlinedOps << " ops";
  SmallPtrSet<Operation *, 8> active;
  return inlineUnder(root, symbols, shouldInline, why, active);
}

bool disc_ral::hasTensors(func::FuncOp function) {
  auto isTensor = llvm::IsaPred<TensorType>;
  auto find = [&](Operation *op) {
    return llvm::any_of(op->getResultTypes(), isTensor)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return llvm::any_of(function.getArgumentTypes(), isTensor) ||
         llvm::any_of(function.getResultTypes(), isTensor) ||
         function.walk(find).wasInterrupted();
}

void disc_ral::replaceWithIfs(scf::IndexSwitchOp op) {
  // The chain grows outwards from the default case.
  Region &rest = op.getDefaultRegion();
  ImplicitLocOpBuilder b(op.getLoc(), op.getContext());
  for (auto [value, region] :
       llvm::zip_equal(op.getCases(), op.getCaseRegions())) {
    Region others;
    others.takeBody(rest);
    b.createBlock(&rest);
    Value matches =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, op.getArg(),
                              arith::ConstantIndexOp::create(b, value));
    auto branch =
        scf::IfOp::create(b, op.getResultTypes(), matches, false, false);
    branch.getThenRegion().takeBody(region);
    branch.getElseRegion().takeBody(others);
    scf::YieldOp::create(b, branch.getResults());
  }
  replaceWithBody(op, rest, {});
}

void disc_ral::moveKernelsToFront(ModuleOp module) {
  Block *body = module.getBody();
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(llvm::reverse(*body))))
    if (isa<gpu::BinaryOp, gpu::GPUModuleOp>(op) && op != &body->front())
      op->moveBefore(body, body->begin());
}

LogicalResult disc_ral::serializeLoop(Operation *op) {
  IRRewriter rewriter(op);
  if (auto forall = dyn_cast<scf::ForallOp>(op))
    return scf::forallToForLoop(rewriter, forall);
  auto parallel = dyn_cast<scf::ParallelOp>(op);
  if (!parallel)
    return success();

  ImplicitLocOpBuilder b(op->getLoc(), op);
  scf::LoopNest nest = scf::buildLoopNest(
      b, b.getLoc(), parallel.getLowerBound(), parallel.getUpperBound(),
      parallel.getStep(), parallel.getInitVals(),
      [&](OpBuilder &, Location, ValueRange at, ValueRange sums) {
        IRMapping mapping;
        mapping.map(parallel.getInductionVars(), at);
        for (Operation &nested : parallel.getBody()->without_terminator())
          b.clone(nested, mapping);
        Operation *reduce = parallel.getBody()->getTerminator();
        scf::ValueVector next;
        for (auto [region, sum, value] :
             llvm::zip(reduce->getRegions(), sums, reduce->getOperands())) {
          mapping.map(region.getArguments(),
                      ArrayRef<Value>{sum, mapping.lookupOrDefault(value)});
          for (Operation &nested : region.front().without_terminator())
            b.clone(nested, mapping);
          next.push_back(mapping.lookupOrDefault(
              region.front().getTerminator()->getOperand(0)));
        }
        return next;
      });
  rewriter.replaceOp(op, nest.results);
  return success();
}
