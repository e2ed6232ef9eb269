//===- NormalizeControlFlow.cpp - Only scf.if and scf.while ---------------===//

#include "ThreadLowering.h"
#include "disc-ral/Support/Structure.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Carries the distance from the lower bound rather than the induction
/// variable. That distance is mostly the same for all threads, while the bound,
/// which is not, keeps whatever is known about it.
static void rewriteFor(IRRewriter &rewriter, scf::ForOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value lower = op.getLowerBound();
  SmallVector<Value> initial{
      arith::ConstantOp::create(b, b.getZeroAttr(lower.getType()))};
  llvm::append_range(initial, op.getInitArgs());
  auto loop = scf::WhileOp::create(
      b, ValueRange(initial).getTypes(), initial,
      [&](OpBuilder &, Location, ValueRange state) {
        Value position = b.createOrFold<arith::AddIOp>(state[0], lower);
        Value inside = arith::CmpIOp::create(b,
                                             op.getUnsignedCmp()
                                                 ? arith::CmpIPredicate::ult
                                                 : arith::CmpIPredicate::slt,
                                             position, op.getUpperBound());
        scf::ConditionOp::create(b, inside, state);
      },
      nullptr);

  Block *body = loop.getAfterBody();
  SmallVector<Value> arguments(body->getArguments());
  Value distance = arguments[0];
  b.setInsertionPointToStart(body);
  arguments[0] = b.createOrFold<arith::AddIOp>(distance, lower);
  rewriter.mergeBlocks(op.getBody(), body, arguments);
  b.setInsertionPoint(body->getTerminator());
  Value next = arith::AddIOp::create(b, distance, op.getStep());
  body->getTerminator()->insertOperands(0, next);
  rewriter.replaceOp(op, loop.getResults().drop_front());
}

void disc_ral::normalizeControlFlow(Operation *root) {
  IRRewriter rewriter(root);
  root->walk([&](Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      rewriteFor(rewriter, loop);
    else if (auto choice = dyn_cast<scf::IndexSwitchOp>(op))
      replaceWithIfs(choice);
  });
}
