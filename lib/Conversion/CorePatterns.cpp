//===- CorePatterns.cpp - Upstream's lowerings to LLVM --------------------===//

#include "CorePatterns.h"

#include "disc-ral/Support/Rewrites.h"
#include "disc-ral/Support/Structure.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;

static bool mayStepBackwards(MemRefType type) {
  SmallVector<int64_t> strides;
  int64_t offset;
  return !type.getLayout().isIdentity() &&
         succeeded(type.getStridesAndOffset(strides, offset)) &&
         llvm::any_of(strides, [](int64_t stride) {
           return stride < 0 || ShapedType::isDynamic(stride);
         });
}

namespace {
/// Upstream marks the address of every load and store `nuw`, which a negative
/// stride makes untrue.
template <typename Op>
struct BackwardAccessLowering : ConvertOpToLLVMPattern<Op> {
  using ConvertOpToLLVMPattern<Op>::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    MemRefType type = op.getMemRefType();
    if (!mayStepBackwards(type))
      return failure();
    Value address = this->getStridedElementPtr(
        rewriter, op.getLoc(), type, adaptor.getMemref(), adaptor.getIndices(),
        LLVM::GEPNoWrapFlags::inbounds);
    unsigned alignment = op.getAlignment().value_or(0);
    if constexpr (std::is_same_v<Op, memref::LoadOp>)
      rewriter.replaceOpWithNewOp<LLVM::LoadOp>(
          op, this->typeConverter->convertType(type.getElementType()), address,
          alignment, /*isVolatile=*/false, op.getNontemporal());
    else
      rewriter.replaceOpWithNewOp<LLVM::StoreOp>(
          op, adaptor.getValue(), address, alignment, /*isVolatile=*/false,
          op.getNontemporal());
    return success();
  }
};
} // namespace

void disc_ral::populateCorePatterns(const LLVMTypeConverter &converter,
                                    RewritePatternSet &patterns,
                                    SymbolTableCollection &symbolTables) {
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  index::populateIndexToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  populateComplexToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns,
                                                 &symbolTables);
  patterns.add<BackwardAccessLowering<memref::LoadOp>,
               BackwardAccessLowering<memref::StoreOp>>(converter,
                                                        /*benefit=*/2);
  populateFuncToLLVMConversionPatterns(converter, patterns, &symbolTables);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  // Canonicalization makes these again of what `disc-expand-ops` has left.
  PatternBenefit last = 0;
  vector::populateVectorBroadcastLoweringPatterns(patterns, last);
  vector::populateVectorFromElementsUnrollPatterns(patterns, last);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns, last);
  vector::populateVectorShapeCastLoweringPatterns(patterns, last);
  vector::populateVectorToElementsUnrollPatterns(patterns, last);
}

/// Lowering an op moves all that follows it to a new block, which takes
/// quadratic time unless the last op goes first.
static void lowerFromTheEnd(Operation *root, PatternApplicator &applicator) {
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
    if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op))
      ops.push_back(op);
    else if (isa<scf::ForallOp, scf::ParallelOp>(op))
      return WalkResult::skip();
    return WalkResult::advance();
  });
  PatternRewriter rewriter(root->getContext());
  for (Operation *op : ops) {
    rewriter.setInsertionPoint(op);
    std::ignore = applicator.matchAndRewrite(op, rewriter);
  }
}

LogicalResult disc_ral::lowerToBranches(ArrayRef<Operation *> roots) {
  if (roots.empty())
    return success();
  // Upstream compares only the low 32 bits of a switch's index.
  for (Operation *root : roots)
    root->walk(replaceWithIfs);
  MLIRContext *context = roots.front()->getContext();
  RewritePatternSet patterns(context);
  populateSCFToControlFlowConversionPatterns(patterns);
  FrozenRewritePatternSet frozen(std::move(patterns));
  PatternApplicator applicator(frozen);
  applicator.applyDefaultCostModel();
  for (Operation *root : roots)
    lowerFromTheEnd(root, applicator);

  ConversionTarget target(*context);
  target.addIllegalOp<scf::ForallOp, scf::ForOp, scf::IfOp, scf::IndexSwitchOp,
                      scf::ParallelOp, scf::WhileOp, scf::ExecuteRegionOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  return convertWithoutFolds(roots, target, frozen);
}

LogicalResult
disc_ral::checkLowered(Operation *root, StringRef what,
                       function_ref<bool(Operation *)> isLowered) {
  SmallVector<UnrealizedConversionCastOp> casts;
  root->walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
  reconcileUnrealizedCasts(casts);

  // A cast is mostly left because of another op, which tells the user more.
  Operation *culprit = nullptr;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isLowered(op))
      return WalkResult::advance();
    if (isa<UnrealizedConversionCastOp>(op)) {
      culprit = culprit ? culprit : op;
      return WalkResult::advance();
    }
    culprit = op;
    return WalkResult::interrupt();
  });
  if (!culprit)
    return success();

  InFlightDiagnostic error = emitError(culprit->getLoc())
                             << "cannot lower '" << culprit->getName()
                             << "' for " << what;
  auto function = dyn_cast<FunctionOpInterface>(culprit);
  Type type = function ? function.getFunctionType()
                       : FunctionType::get(root->getContext(),
                                           culprit->getOperandTypes(),
                                           culprit->getResultTypes());
  Diagnostic &note = error.attachNote() << "its type is " << type;
  if (type.walk([](TensorType) { return WalkResult::interrupt(); })
          .wasInterrupted())
    note << "; tensors must be bufferized first";
  return error;
}
