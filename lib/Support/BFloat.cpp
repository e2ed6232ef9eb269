//===- BFloat.cpp - Roundings to bf16 that LLVM gets wrong ----------------===//

#include "disc-ral/Support/BFloat.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

/// Rounds the unsigned `size` to odd, at the precision of a float. Rounding the
/// result again gives what rounding once would.
static llvm::Value *roundToOdd(IRBuilder<> &b, llvm::Value *size) {
  llvm::Type *type = size->getType();
  // As many ones as `size` has bits past its first 24.
  llvm::Value *zeros = b.CreateBinaryIntrinsic(
      Intrinsic::ctlz, b.CreateOr(size, 1), /*is_zero_poison=*/b.getTrue());
  llvm::Value *lost =
      b.CreateLShr(b.CreateLShr(Constant::getAllOnesValue(type), 24), zeros);
  llvm::Value *sticky = b.CreateAdd(b.CreateAnd(size, lost), lost);
  return b.CreateAnd(b.CreateOr(size, sticky), b.CreateNot(lost));
}

void mlir::disc_ral::roundIntegersToBFloatOnce(Function &function,
                                               unsigned safeBits) {
  for (Instruction &op : make_early_inc_range(instructions(function))) {
    if (!isa<SIToFPInst, UIToFPInst>(op) ||
        !op.getType()->getScalarType()->isBFloatTy() ||
        op.getOperand(0)->getType()->getScalarSizeInBits() <= safeBits)
      continue;
    IRBuilder<> b(&op);
    bool isSigned = isa<SIToFPInst>(op);
    llvm::Value *integer = op.getOperand(0), *size = integer;
    if (isSigned)
      size = b.CreateBinaryIntrinsic(Intrinsic::abs, integer, b.getFalse());
    llvm::Value *wide = b.CreateUIToFP(
        roundToOdd(b, size), op.getType()->getWithNewType(b.getFloatTy()));
    if (isSigned)
      wide = b.CreateSelect(b.CreateIsNeg(integer), b.CreateFNeg(wide), wide);
    op.replaceAllUsesWith(b.CreateFPTrunc(wide, op.getType()));
    op.eraseFromParent();
  }
}
