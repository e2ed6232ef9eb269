//===- Globals.cpp - Globals that are not in the object -------------------===//

#include "RuntimeCall.h"
#include "disc-ral-c/module.h"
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

void disc_ral::takeWeights(ModuleLowering &lowering) {
  for (auto global :
       llvm::make_early_inc_range(lowering.module.getOps<memref::GlobalOp>())) {
    auto place = global->getAttrOfType<DenseI64ArrayAttr>(kWeightAttr);
    if (!place) {
      inlineBooleans(global);
      continue;
    }
    lowering.weights[global.getSymNameAttr()] = {
        place[0], place[1],
        static_cast<int64_t>(global.getAlignment().value_or(0))};
    lowering.symbols.erase(global);
  }
}

namespace {
struct GetGlobalLowering : RalPattern<memref::GetGlobalOp> {
  using RalPattern::RalPattern;

  /// A global that kernels touch is a copy that the runtime keeps.
  Value getCopy(memref::GetGlobalOp op, StringAttr memory,
                ConversionPatternRewriter &rewriter) const {
    auto &globals = lowering.getFrame(op)->device->globals;
    auto *found = globals.try_emplace(op.getNameAttr().getAttr(), memory).first;
    return RuntimeCall(lowering, op, rewriter)
        .addInteger(32, found - globals.begin())
        .emit(DISC_RAL_CALL_GET_GLOBAL, getPtrType())[0];
  }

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
    auto memory = op->getAttrOfType<StringAttr>(kMemoryAttr);
    int64_t offset = lowering.weights.lookup(op.getNameAttr().getAttr()).offset;
    if (!lowering.getFrame(op) || (!memory && !offset))
      return rewriter.notifyMatchFailure(op, "the global is in the object");
    MemRefDescriptor descriptor = MemRefDescriptor::fromStaticShape(
        rewriter, op.getLoc(), *getTypeConverter(), op.getType(),
        memory ? getCopy(op, memory, rewriter)
               : getMapped(op, offset, rewriter));
    if (!memory) {
      // As upstream marks a global, which the runtime then refuses to free.
      Value marker = createIndexAttrConstant(rewriter, op.getLoc(),
                                             getIndexType(), 0xdeadbeef);
      descriptor.setAllocatedPtr(rewriter, op.getLoc(),
                                 LLVM::IntToPtrOp::create(rewriter, op.getLoc(),
                                                          getPtrType(),
                                                          marker));
    }
    rewriter.replaceOp(op, Value(descriptor));
    return success();
  }
};
} // namespace

void disc_ral::populateGlobalPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      ModuleLowering &lowering) {
  patterns.add<GetGlobalLowering>(converter, lowering);
}
