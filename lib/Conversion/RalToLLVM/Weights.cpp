//===- Weights.cpp - Globals that are in the weights file -----------------===//

#include "Lowering.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// The head holds pointers only, after its size.
static constexpr int32_t kWeightsField = 4;
static_assert(offsetof(disc_ral_execution_head_t, weights) ==
              kWeightsField * sizeof(void *));

/// Upstream cannot translate a resource of booleans, which has a byte for each.
static void inlineBooleans(memref::GlobalOp global) {
  auto resource =
      dyn_cast_or_null<DenseResourceElementsAttr>(global.getInitialValueAttr());
  if (!resource || !resource.getElementType().isInteger(1) ||
      int64_t(resource.getData().size()) != resource.getNumElements())
    return;
  SmallVector<bool> values(resource.getData().begin(),
                           resource.getData().end());
  global.setInitialValueAttr(
      DenseElementsAttr::get(resource.getType(), values));
}

LogicalResult disc_ral::takeWeights(ModuleLowering &lowering) {
  for (auto file : lowering.module.getOps<WeightsOp>()) {
    if (lowering.weightsFile)
      return file.emitOpError("is the second one, but a module has one file");
    lowering.weightsFile = file;
  }
  if (WeightsOp file = lowering.weightsFile) {
    for (auto [name, offset, size] :
         llvm::zip_equal(file.getGlobals().getAsRange<FlatSymbolRefAttr>(),
                         file.getOffsets(), file.getSizes())) {
      if (lowering.weights.contains(name.getAttr()))
        return file.emitOpError() << "lists " << name << " twice";
      auto global = lowering.symbols.lookup<memref::GlobalOp>(name.getAttr());
      if (!global)
        return file.emitOpError()
               << "needs " << name << " to be a constant 'memref.global'";
      lowering.weights[name.getAttr()] = {
          offset, size, int64_t(global.getAlignment().value_or(0))};
      lowering.symbols.erase(global);
    }
  }
  llvm::for_each(lowering.module.getOps<memref::GlobalOp>(), inlineBooleans);
  return success();
}

namespace {
struct GetWeightLowering : RalPattern<memref::GetGlobalOp> {
  using RalPattern::RalPattern;

  Value getMapped(memref::GetGlobalOp op, int64_t offset,
                  ConversionPatternRewriter &rewriter) const {
    ImplicitLocOpBuilder b(op.getLoc(), rewriter);
    Type pointer = getPtrType();
    Value head = rewriter.getRemappedValue(lowering.getFrame(op)->context);
    auto start = LLVM::LoadOp::create(
        b, pointer,
        LLVM::GEPOp::create(b, pointer, pointer, head,
                            ArrayRef<LLVM::GEPArg>{kWeightsField}));
    start.setInvariant(true);
    Value distance = LLVM::ConstantOp::create(b, b.getI64Type(), offset);
    return LLVM::GEPOp::create(b, pointer, b.getI8Type(), start, distance);
  }

  LogicalResult
  matchAndRewrite(memref::GetGlobalOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    int64_t offset = lowering.weights.lookup(op.getNameAttr().getAttr()).offset;
    if (!lowering.getFrame(op) || !offset)
      return rewriter.notifyMatchFailure(op, "the global is in the object");
    MemRefDescriptor descriptor = MemRefDescriptor::fromStaticShape(
        rewriter, op.getLoc(), *getTypeConverter(), op.getType(),
        getMapped(op, offset, rewriter));
    // As upstream marks a global, which the runtime then refuses to free.
    Value marker = createIndexAttrConstant(rewriter, op.getLoc(),
                                           getIndexType(), 0xdeadbeef);
    descriptor.setAllocatedPtr(
        rewriter, op.getLoc(),
        LLVM::IntToPtrOp::create(rewriter, op.getLoc(), getPtrType(), marker));
    rewriter.replaceOp(op, Value(descriptor));
    return success();
  }
};
} // namespace

void disc_ral::populateWeightPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      ModuleLowering &lowering) {
  patterns.add<GetWeightLowering>(converter, lowering);
}
