//===- InlineAsync.cpp - Runs async regions in order ----------------------===//

#include "disc-ral/Dialect/Ral/Transforms/InlineAsync.h"

#include "disc-ral/Dialect/Ral/Transforms/Passes.h"
#include "mlir/Dialect/Async/IR/Async.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_INLINEASYNCPASS
#include "disc-ral/Dialect/Ral/Transforms/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct InlineAsyncPass : disc_ral::impl::InlineAsyncPassBase<InlineAsyncPass> {
  void runOnOperation() override {
    if (!inlineAsync(getOperation()))
      markAllAnalysesPreserved();
  }
};
} // namespace

static Value convert(IRRewriter &rewriter, Type type, Value value) {
  SmallVector<Value> results;
  rewriter.createOrFold<UnrealizedConversionCastOp>(results, value.getLoc(),
                                                    type, value);
  return results[0];
}

static void inlineExecute(IRRewriter &rewriter, async::ExecuteOp op) {
  Block *body = op.getBody();
  SmallVector<Value> arguments;
  for (auto [argument, operand] :
       llvm::zip_equal(body->getArguments(), op.getBodyOperands()))
    arguments.push_back(convert(rewriter, argument.getType(), operand));
  Operation *yield = body->getTerminator();
  rewriter.inlineBlockBefore(body, op, arguments);

  SmallVector<Value> results{
      ub::PoisonOp::create(rewriter, op.getLoc(), op.getToken().getType())};
  for (auto [result, value] :
       llvm::zip_equal(op.getBodyResults(), yield->getOperands()))
    results.push_back(convert(rewriter, result.getType(), value));
  rewriter.eraseOp(yield);
  rewriter.replaceOp(op, results);
}

bool disc_ral::inlineAsync(Operation *function) {
  SmallVector<Operation *> ops;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<async::ExecuteOp, async::AwaitOp, async::AwaitAllOp,
            async::AddToGroupOp>(op))
      ops.push_back(op);
  });
  if (ops.empty())
    return false;

  IRRewriter rewriter(function->getContext());
  for (Operation *op : ops) {
    rewriter.setInsertionPoint(op);
    if (auto execute = dyn_cast<async::ExecuteOp>(op))
      inlineExecute(rewriter, execute);
    else if (op->use_empty())
      rewriter.eraseOp(op);
    else if (isa<async::AwaitOp>(op))
      rewriter.replaceOp(
          op, convert(rewriter, op->getResult(0).getType(), op->getOperand(0)));
  }
  function->walk([](Operation *op) {
    if (op->use_empty() &&
        isa<ub::PoisonOp, UnrealizedConversionCastOp, async::CreateGroupOp>(op))
      op->erase();
  });
  return true;
}
