//===- Tosa.cpp - From TOSA to linalg -------------------------------------===//

#include "Tosa.h"

#include "Checks.h"
#include "disc-ral/Support/Rewrites.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::disc_ral;

static bool isUnsigned(Type type) {
  return getElementTypeOrSelf(type).isUnsignedInteger();
}

/// Upstream would take these numbers for signed ones.
static LogicalResult checkSignedness(Operation *op) {
  using namespace tosa;
  if (auto rescale = dyn_cast<RescaleOp>(op)) {
    if ((rescale.getInputUnsigned() && failed(rescale.getInputZeroPoint())) ||
        (rescale.getOutputUnsigned() && failed(rescale.getOutputZeroPoint())))
      return op->emitOpError("needs a constant for an unsigned zero point");
    return success();
  }
  if (isa<CastOp, ConcatOp, ConstOp, GatherOp, IdentityOp, IfOp, PadOp,
          ReshapeOp, ReverseOp, ScatterOp, SelectOp, SliceOp, TileOp,
          TransposeOp, WhileOp, YieldOp>(op) ||
      (llvm::none_of(op->getOperandTypes(), isUnsigned) &&
       llvm::none_of(op->getResultTypes(), isUnsigned)))
    return success();
  return op->emitOpError("cannot compute on unsigned integers; convert them "
                         "with 'tosa.cast' or 'tosa.rescale' first");
}

LogicalResult disc_ral::lowerTosa(func::FuncOp function, RunPipeline run) {
  bool hasTosa = false;
  WalkResult checked = function.walk([&](Operation *op) {
    if (!isa_and_present<tosa::TosaDialect>(op->getDialect()))
      return WalkResult::advance();
    hasTosa = true;
    return WalkResult(checkSignedness(op));
  });
  if (checked.wasInterrupted() || !hasTosa)
    return failure(checked.wasInterrupted());

  MLIRContext *context = function.getContext();
  RewritePatternSet early(context);
  tosa::populateTosaToSCFConversionPatterns(&early);
  tosa::populateTosaDecomposeTransposeConv(context, early);
  simplify(function, std::move(early));
  OpPassManager pm(func::FuncOp::getOperationName());
  pm.addPass(tosa::createTosaInferShapesPass());
  if (failed(run(pm, function)))
    return failure();

  TypeConverter same;
  same.addConversion([](Type type) { return type; });
  RewritePatternSet patterns(context);
  populateOwnTosaPatterns(patterns);
  tosa::populateTosaToLinalgNamedConversionPatterns(same, &patterns, {});
  tosa::populateTosaToLinalgConversionPatterns(same, &patterns);
  tosa::populateTosaToTensorConversionPatterns(same, &patterns);
  tosa::populateTosaToArithConversionPatterns(&patterns);
  tosa::populateTosaRescaleToArithConversionPatterns(&patterns);
  ConversionTarget target(*context);
  target.addIllegalDialect<tosa::TosaDialect>();
  target.addLegalOp<tosa::ConstShapeOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  if (failed(convertWithoutFolds(function.getOperation(), target,
                                 std::move(patterns))))
    return failure();
  simplify(function);
  checkAccesses(function);
  return success();
}
