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

static LogicalResult checkMultiples(Operation *op) {
  SmallVector<int64_t> multiples;
  if (auto tile = dyn_cast<tosa::TileOp>(op);
      tile && succeeded(tile.getConstantMultiples(multiples)) &&
      llvm::is_contained(multiples, -1))
    return op->emitOpError("has a multiple of -1, which gives no size");
  return success();
}

static void castOperand(OpOperand &operand, Type type) {
  OpBuilder b(operand.getOwner());
  if (operand.get().getType() != type)
    operand.set(tensor::CastOp::create(b, operand.getOwner()->getLoc(), type,
                                       operand.get()));
}

/// Gives `value` another type, and its users the old one.
static void retype(Value value, Type type) {
  Type old = value.getType();
  auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
  value.setType(type);
  for (OpOperand *use : uses)
    castOperand(*use, old);
}

static void dropUnitSizes(OpOperand &condition) {
  auto type = dyn_cast<RankedTensorType>(condition.get().getType());
  if (!type || type.getRank() == 0)
    return;
  castOperand(condition, type.clone(SmallVector<int64_t>(type.getRank(), 1)));
  OpBuilder b(condition.getOwner());
  condition.set(tensor::CollapseShapeOp::create(
      b, condition.getOwner()->getLoc(), condition.get(),
      ArrayRef<ReassociationIndices>()));
}

/// The type that keeps only the sizes on which all `values` agree.
static Type getCommonType(ValueRange values) {
  auto common = cast<TensorType>(values[0].getType());
  for (Type type : values.getTypes()) {
    auto other = cast<TensorType>(type);
    if (!common.hasRank() || !other.hasRank() ||
        common.getRank() != other.getRank())
      return UnrankedTensorType::get(common.getElementType());
    SmallVector<int64_t> shape(common.getShape());
    for (auto [size, given] : llvm::zip_equal(shape, other.getShape()))
      size = size == given ? size : ShapedType::kDynamic;
    common = common.clone(shape);
  }
  return common;
}

/// Upstream's lowering to `scf` needs a condition of rank zero, and equal types
/// where TOSA asks only for compatible ones.
static void alignControlFlow(Operation *op) {
  if (auto branch = dyn_cast<tosa::IfOp>(op)) {
    dropUnitSizes(branch.getConditionMutable());
    for (Region &side : op->getRegions())
      for (auto [value, type] :
           llvm::zip(side.front().back().getOpOperands(), op->getResultTypes()))
        castOperand(value, type);
  }
  auto loop = dyn_cast<tosa::WhileOp>(op);
  if (!loop)
    return;
  Block &test = loop.getCondGraph().front(),
        &body = loop.getBodyGraph().front();
  dropUnitSizes(test.back().getOpOperand(0));
  for (unsigned i = 0; i < op->getNumResults(); ++i) {
    Value carried[] = {test.getArgument(i), body.getArgument(i),
                       op->getResult(i)};
    Type type = getCommonType(ArrayRef(carried));
    for (Value value : carried)
      retype(value, type);
    castOperand(op->getOpOperand(i), type);
    castOperand(body.back().getOpOperand(i), type);
  }
}

/// Upstream gives the result a dynamic size wherever an operand has one, even
/// if the result's type is static there.
static void alignGather(tosa::GatherOp op) {
  auto result = dyn_cast<RankedTensorType>(op.getType());
  for (int64_t axis = 0; result && axis < result.getRank(); ++axis) {
    OpOperand &source = op->getOpOperand(axis == 1);
    auto type = dyn_cast<RankedTensorType>(source.get().getType());
    if (!type || !type.isDynamicDim(axis))
      continue;
    SmallVector<int64_t> shape(type.getShape());
    shape[axis] = result.getDimSize(axis);
    castOperand(source, type.clone(shape));
  }
}

LogicalResult
disc_ral::lowerTosa(func::FuncOp function,
                    function_ref<LogicalResult(OpPassManager &)> run) {
  bool hasTosa = false;
  WalkResult checked = function.walk([&](Operation *op) {
    if (!isa_and_present<tosa::TosaDialect>(op->getDialect()))
      return WalkResult::advance();
    hasTosa = true;
    return WalkResult(
        failure(failed(checkSignedness(op)) || failed(checkMultiples(op))));
  });
  if (checked.wasInterrupted() || !hasTosa)
    return failure(checked.wasInterrupted());

  MLIRContext *context = function.getContext();
  function.walk(alignControlFlow);
  RewritePatternSet early(context);
  early.add(lowerTransposedConvolution, /*benefit=*/2);
  early.add(lowerScatter, /*benefit=*/2);
  tosa::populateTosaToSCFConversionPatterns(&early);
  tosa::populateTosaDecomposeTransposeConv(context, early);
  simplify(function, std::move(early));
  OpPassManager pm(func::FuncOp::getOperationName());
  pm.addPass(tosa::createTosaInferShapesPass());
  if (failed(run(pm)))
    return failure();
  function.walk(alignGather);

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
