//===- Print.cpp - Lowers printing and assertions -------------------------===//

#include "RuntimeCall.h"
#include "disc-ral-c/module.h"
#include "disc-ral/Support/Printing.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Replaces `op`, whose converted operands are `values`, by a print.
static void replaceWithPrintf(ModuleLowering &lowering,
                              ConversionPatternRewriter &rewriter,
                              Operation *op, StringRef format,
                              ValueRange values) {
  std::string kinds;
  SmallVector<Value> words;
  for (auto [type, value] : llvm::zip(op->getOperandTypes(), values))
    words.push_back(widenForPrintf(rewriter, op->getLoc(), value,
                                   type.isUnsignedInteger(), kinds));
  RuntimeCall(lowering, op, rewriter)
      .addString(format)
      .addString(kinds)
      .addArray(words)
      .emit(DISC_RAL_CALL_PRINTF);
  rewriter.eraseOp(op);
}

namespace {
struct PrintfLowering : RalPattern<gpu::PrintfOp> {
  using RalPattern::RalPattern;

  LogicalResult
  matchAndRewrite(gpu::PrintfOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    replaceWithPrintf(lowering, rewriter, op, op.getFormat(),
                      adaptor.getArgs());
    return success();
  }
};

/// Prints as MLIR's runner utilities do, without needing them.
struct VectorPrintLowering : RalPattern<vector::PrintOp> {
  using RalPattern::RalPattern;

  LogicalResult
  matchAndRewrite(vector::PrintOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Type type = op.getSource() ? op.getSource().getType() : nullptr;
    if (!lowering.getFrame(op) || (type && !type.isIntOrIndexOrFloat()))
      return failure();

    replaceWithPrintf(lowering, rewriter, op, getPrintFormat(op),
                      adaptor.getOperands());
    return success();
  }
};

struct AssertLowering : RalPattern<cf::AssertOp> {
  using RalPattern::RalPattern;

  LogicalResult
  matchAndRewrite(cf::AssertOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    Block *before = op->getBlock();
    Block *after = rewriter.splitBlock(before, std::next(op->getIterator()));
    Block *failing = rewriter.createBlock(after);
    RuntimeCall(lowering, op, rewriter)
        .addString(op.getMsg())
        .emit(DISC_RAL_CALL_ASSERT_FAILED);
    LLVM::BrOp::create(rewriter, loc, after);

    rewriter.setInsertionPointToEnd(before);
    rewriter.replaceOpWithNewOp<LLVM::CondBrOp>(op, adaptor.getArg(), after,
                                                failing);
    return success();
  }
};
} // namespace

void disc_ral::populatePrintPatterns(const LLVMTypeConverter &converter,
                                     RewritePatternSet &patterns,
                                     ModuleLowering &lowering) {
  patterns.add<PrintfLowering, VectorPrintLowering, AssertLowering>(converter,
                                                                    lowering);
}
