//===- ExpandOps.cpp - Expands ops with no direct lowering ----------------===//

#include "Expand.h"
#include "disc-ral/Support/Printing.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/ScopeExit.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_EXPANDOPSPASS
#include "disc-ral/Conversion/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct ExpandOpsPass : disc_ral::impl::ExpandOpsPassBase<ExpandOpsPass> {
  LogicalResult initialize(MLIRContext *context) override;
  void runOnOperation() override;

  /// Applied in order: the second set would undo what the first needs.
  FrozenRewritePatternSet structured, rest;
  /// For CPU kernels, whose views disc-gpu-to-cpu checks and then expands.
  FrozenRewritePatternSet restWithoutViews;
};
} // namespace

static RewritePatternSet getRest(MLIRContext *context, bool withViews) {
  using namespace mlir::vector;
  RewritePatternSet second(context);
  populateVectorToVectorCanonicalizationPatterns(second);
  populateVectorBitCastLoweringPatterns(second);
  populateVectorBroadcastLoweringPatterns(second);
  populateVectorContractLoweringPatterns(second, VectorContractLowering::Dot);
  populateVectorGatherLoweringPatterns(second);
  populateVectorInsertExtractStridedSliceTransforms(second);
  populateVectorInterleaveLoweringPatterns(second);
  populateVectorMaskMaterializationPatterns(second,
                                            /*force32BitVectorIndices=*/false);
  populateVectorMaskOpLoweringPatterns(second);
  populateVectorRankReducingFMAPattern(second);
  populateVectorShapeCastLoweringPatterns(second);
  populateVectorStepLoweringPatterns(second);
  populateVectorTransferLoweringPatterns(second, /*maxTransferRank=*/1);
  populateVectorTransposeLoweringPatterns(second,
                                          VectorTransposeLowering::EltWise);
  populateVectorFromElementsUnrollPatterns(second);
  populateVectorToElementsUnrollPatterns(second);
  arith::populateCeilFloorDivExpandOpsPatterns(second);
  math::populateExpansionPatterns(second, {"clampf"});
  memref::populateExpandOpsPatterns(second);
  if (withViews)
    memref::populateExpandStridedMetadataPatterns(second);
  return second;
}

LogicalResult ExpandOpsPass::initialize(MLIRContext *context) {
  using namespace mlir::vector;
  RewritePatternSet first(context);
  populateVectorMaskLoweringPatternsForSideEffectingOps(first);
  populateVectorMultiReductionLoweringPatterns(
      first, VectorMultiReductionLowering::InnerParallel);
  populateVectorScanLoweringPatterns(first);
  populateVectorTransferPermutationMapLoweringPatterns(first);
  // Unrolled, because the loop form takes stack in every iteration around it.
  populateVectorToSCFConversionPatterns(
      first, VectorTransferToSCFOptions().enableFullUnroll());
  structured = std::move(first);
  rest = getRest(context, /*withViews=*/true);
  restWithoutViews = getRest(context, /*withViews=*/false);
  return success();
}

static bool hasPatterns(Operation *op) {
  return isa_and_present<vector::VectorDialect>(op->getDialect()) ||
         isa<arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp,
             math::ClampFOp, memref::ReshapeOp, memref::SubViewOp,
             memref::ExpandShapeOp, memref::CollapseShapeOp,
             memref::ExtractStridedMetadataOp>(op);
}

void ExpandOpsPass::runOnOperation() {
  Operation *root = getOperation();
  WalkResult kernels = root->walk([](gpu::GPUModuleOp module) {
    return WalkResult(expandKernelOps(module));
  });
  if (kernels.wasInterrupted())
    return signalPassFailure();
  root->walk(expandAtomic);
  root->walk(expandMath);
  root->walk(expandFloatOp);
  root->walk(expandSoftmax);
  root->walk(hoistAlloca);

  auto needsPatterns = [](Operation *op) {
    return hasPatterns(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  // Last, since the patterns make loads and stores.
  llvm::scope_exit mark([&] { root->walk(markShiftedAccesses); });
  if (!root->walk(needsPatterns).wasInterrupted())
    return;
  // Merging blocks that look alike could make two barriers one.
  GreedyRewriteConfig config;
  config.setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  // What is left unexpanded is reported by name when it is lowered.
  (void)applyPatternsGreedily(root, structured, config);
  bool keepsViews =
      isa<gpu::GPUModuleOp>(root) && getAssignedDevice(root) == kCpuDevice;
  (void)applyPatternsGreedily(root, keepsViews ? restWithoutViews : rest,
                              config);
  root->walk(expandVectorAccess);
  root->walk([](vector::PrintOp op) {
    if (!op->getParentOfType<gpu::GPUModuleOp>() ||
        !llvm::all_of(op->getOperandTypes(),
                      [](Type type) { return type.isIntOrIndexOrFloat(); }))
      return;
    IRRewriter rewriter(op);
    rewriter.replaceOpWithNewOp<gpu::PrintfOp>(op, getPrintFormat(op),
                                               op->getOperands());
  });
}
