//===- Normalize.cpp - Brings tensor ops into a few forms -----------------===//

#include "Checks.h"
#include "Tosa.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/Rewrites.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Upstream folds only exact truncations, and importers write constants in f64.
static LogicalResult foldTruncation(arith::TruncFOp op,
                                    PatternRewriter &rewriter) {
  FloatAttr wide;
  if (op.getRoundingmode() || !matchPattern(op.getIn(), m_Constant(&wide)) ||
      !wide.getType().isF64())
    return failure();
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(
      op, FloatAttr::get(op.getType(), wide.getValueAsDouble()));
  return success();
}

static LogicalResult decomposeSoftmax(linalg::SoftmaxOp op,
                                      PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics())
    return failure();
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
  if (succeeded(results))
    rewriter.replaceOp(op, *results);
  return results;
}

/// Unlike upstream's pattern, this leaves ops on memrefs as they are.
static void generalize(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](linalg::LinalgOp op) {
    if (isa<linalg::GenericOp>(*op) || !op.hasPureTensorSemantics())
      return;
    rewriter.setInsertionPoint(op);
    (void)linalg::generalizeNamedOp(rewriter, op);
  });
}

/// An entry that takes only a context receives and sends buffers.
static void transferBuffers(func::FuncOp function) {
  auto toBuffer = [](Value value) {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    return type ? MemRefType::get(type.getShape(), type.getElementType())
                : nullptr;
  };
  function.walk([&](Operation *op) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    if (auto send = dyn_cast<SendOutputOp>(op)) {
      if (MemRefType type = toBuffer(send.getValue()))
        send.getValueMutable().set(bufferization::ToBufferOp::create(
            b, type, send.getValue(), /*read_only=*/true));
    } else if (isa<RecvInputOp>(op) && toBuffer(op->getResult(0))) {
      Value input = op->getResult(0);
      b.setInsertionPointAfter(op);
      auto tensor =
          bufferization::ToTensorOp::create(b, input.getType(), input);
      input.setType(toBuffer(input));
      input.replaceAllUsesExcept(tensor, tensor);
    }
  });
}

static bool mayChangeBuffers(Operation &op) {
  return op
      .walk([](Operation *nested) {
        return !isMemoryEffectFree(nested) &&
                       !isa<memref::LoadOp, SendOutputOp>(nested) &&
                       (isa<CallOpInterface>(nested) ||
                        llvm::any_of(nested->getOperandTypes(),
                                     llvm::IsaPred<BaseMemRefType>)) &&
                       !isa<bufferization::ToTensorOp>(nested)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Fusion delays reads, so a tensor cannot stay in a buffer that may change.
static void detachFromBuffers(func::FuncOp function) {
  function.walk([](bufferization::ToTensorOp op) {
    // Nothing writes a tensor that is not marked writable, so aliases do no
    // harm.
    op.setRestrict(true);
    auto type = dyn_cast<RankedTensorType>(op.getType());
    auto later =
        llvm::make_range(std::next(op->getIterator()), op->getBlock()->end());
    if (!type || llvm::none_of(later, mayChangeBuffers))
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op->getNextNode());
    auto copy = bufferization::AllocTensorOp::create(b, type, ValueRange(),
                                                     op.getResult());
    op.getResult().replaceAllUsesExcept(copy, copy);
  });
}

LogicalResult disc_ral::normalize(func::FuncOp function, RunPipeline run) {
  transferBuffers(function);
  detachFromBuffers(function);
  checkAccesses(function);
  if (failed(lowerTosa(function, run)))
    return failure();

  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  patterns.add(foldTruncation);
  patterns.add(decomposeSoftmax);
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  linalg::populateEraseUnusedOperandsAndResultsPatterns(patterns);
  generalize(function);
  simplify(function, std::move(patterns));
  generalize(function);
  if (failed(lowerAffine(function)))
    return failure();

  OpPassManager pm(func::FuncOp::getOperationName());
  pm.addPass(createCSEPass());
  return run(pm, function);
}
