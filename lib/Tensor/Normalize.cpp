//===- Normalize.cpp - Brings tensor ops into a few forms -----------------===//

#include "Checks.h"
#include "Constants.h"
#include "HostScalars.h"
#include "LongChains.h"
#include "TensorPass.h"
#include "Tosa.h"
#include "disc-ral/Support/Rewrites.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_TENSORNORMALIZEPASS
#include "disc-ral/Tensor/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct TensorNormalizePass
    : TensorPass<disc_ral::impl::TensorNormalizePassBase<TensorNormalizePass>> {
  LogicalResult runOnFunction(func::FuncOp function) override;
};
} // namespace

/// A resource that was elided, or cut short, would be read past its end.
static LogicalResult checkResources(func::FuncOp function) {
  WalkResult result = function.walk([](Operation *op) {
    DenseResourceElementsAttr resource;
    if (!op->hasTrait<OpTrait::ConstantLike>() ||
        !matchPattern(op, m_Constant(&resource)) ||
        !resource.getElementType().isIntOrIndexOrFloat() ||
        isReadable(resource))
      return WalkResult::advance();
    emitError(op->getLoc())
        << "the resource '" << resource.getRawHandle().getKey() << "' has "
        << resource.getData().size() << " bytes, which is not the size of "
        << resource.getType();
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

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

/// Upstream folds away a pad that keeps its shape, though it may have cropped
/// one side and added to the other.
static void keepCroppingPads(func::FuncOp function) {
  function.walk([](tensor::PadOp op) {
    // A dynamic amount is negative here.
    if (llvm::any_of(
            llvm::concat<const int64_t>(op.getStaticLow(), op.getStaticHigh()),
            [](int64_t amount) { return amount < 0; }))
      op.setNofold(true);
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

LogicalResult TensorNormalizePass::runOnFunction(func::FuncOp function) {
  if (failed(checkNoFusions(function)) || failed(checkResources(function)))
    return failure();
  transferBuffers(function);
  detachFromBuffers(function);
  checkAccesses(function);
  auto run = [&](OpPassManager &pm) { return runPipeline(pm, function); };
  if (failed(lowerTosa(function, run)))
    return failure();

  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  patterns.add(foldTruncation);
  patterns.add(decomposeSoftmax);
  populateHostScalarPatterns(patterns);
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  linalg::populateEraseUnusedOperandsAndResultsPatterns(patterns);
  generalize(function);
  simplify(function, std::move(patterns));
  generalize(function);
  if (failed(lowerAffine(function)))
    return failure();

  OpPassManager pm(func::FuncOp::getOperationName());
  pm.addPass(createCSEPass());
  if (failed(run(pm)))
    return failure();
  splitLongConcats(function);
  keepCroppingPads(function);
  return success();
}
