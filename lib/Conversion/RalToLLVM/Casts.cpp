//===- Casts.cpp - Lowers casts to unranked memrefs -----------------------===//

#include "Lowering.h"
#include "disc-ral/Support/Allocas.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
/// Upstream puts the ranked descriptor in a new alloca at the cast, which in a
/// loop takes more stack in every iteration.
struct UnrankedCastLowering : RalPattern<memref::CastOp> {
  using RalPattern::RalPattern;

  LogicalResult
  matchAndRewrite(memref::CastOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto from = dyn_cast<MemRefType>(op.getSource().getType());
    auto to = dyn_cast<UnrankedMemRefType>(op.getType());
    auto function = op->getParentOfType<LLVM::LLVMFuncOp>();
    if (!from || !to || !function || mayLeaveBlock(op))
      return failure();

    Location loc = op.getLoc();
    rewriter.setInsertionPointToStart(&function.front());
    Value slot = LLVM::AllocaOp::create(
        rewriter, loc, getPtrType(), adaptor.getSource().getType(),
        createIndexAttrConstant(rewriter, loc, getIndexType(), 1));
    rewriter.setInsertionPoint(op);
    LLVM::StoreOp::create(rewriter, loc, adaptor.getSource(), slot);
    Value rank =
        createIndexAttrConstant(rewriter, loc, getIndexType(), from.getRank());
    rewriter.replaceOp(op, UnrankedMemRefDescriptor::pack(rewriter, loc,
                                                          *getTypeConverter(),
                                                          to, {rank, slot}));
    return success();
  }
};
} // namespace

void disc_ral::populateCastPatterns(const LLVMTypeConverter &converter,
                                    RewritePatternSet &patterns,
                                    ModuleLowering &lowering) {
  patterns.add<UnrankedCastLowering>(converter, lowering);
}
