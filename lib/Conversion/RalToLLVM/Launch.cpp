//===- Launch.cpp - Lowers launches and waits -----------------------------===//

#include "RuntimeCall.h"
#include "Tokens.h"
#include "disc-ral-c/module.h"
#include "disc-ral/Dialect/Ral/IR/CallNames.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::disc_ral;

static std::optional<std::string> spellOperands(gpu::LaunchFuncOp op) {
  SmallVector<std::string> spellings;
  for (Type type : op.getKernelOperands().getTypes()) {
    std::optional<std::string> spelling = getTypeSpelling(type);
    if (!spelling)
      return std::nullopt;
    spellings.push_back(std::move(*spelling));
  }
  return llvm::join(spellings, "_");
}

namespace {
struct LaunchLowering : RalPattern<gpu::LaunchFuncOp> {
  using RalPattern::RalPattern;

  LogicalResult
  matchAndRewrite(gpu::LaunchFuncOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    bool bare =
        lowering.barePointers && !lowering.kernels.contains(op.getKernel());
    SmallVector<Value> parameters;
    for (auto [original, value] :
         llvm::zip_equal(op.getKernelOperands(), adaptor.getKernelOperands())) {
      auto memref = dyn_cast<MemRefType>(original.getType());
      if (!memref)
        parameters.push_back(value);
      else if (bare)
        parameters.push_back(MemRefDescriptor(value).bufferPtr(
            rewriter, loc, *getTypeConverter(), memref));
      else
        MemRefDescriptor::unpack(rewriter, loc, value, memref, parameters);
    }

    AsyncScope scope(lowering, op, rewriter);
    RuntimeCall call(lowering, op, rewriter);
    call.addInteger(32, getKernelIndex(op, ValueRange(parameters).getTypes()));
    SmallVector<Value> sizes{adaptor.getGridSizeX(),  adaptor.getGridSizeY(),
                             adaptor.getGridSizeZ(),  adaptor.getBlockSizeX(),
                             adaptor.getBlockSizeY(), adaptor.getBlockSizeZ()};
    if (op.hasClusterSize())
      sizes.append({adaptor.getClusterSizeX(), adaptor.getClusterSizeY(),
                    adaptor.getClusterSizeZ()});
    for (Value size : sizes)
      call.add(size.getType().isInteger(64)
                   ? size
                   : LLVM::SExtOp::create(rewriter, loc, getIndexType(), size));
    if (Value bytes = adaptor.getDynamicSharedMemorySize())
      call.add(bytes);
    else
      call.addInteger(32, 0);
    call.addAddresses(parameters)
        .emit(op.hasClusterSize() ? DISC_RAL_CALL_LAUNCH_CLUSTERS
                                  : DISC_RAL_CALL_LAUNCH);
    scope.replace();
    return success();
  }

  /// Finds or adds the kernel's record on the launching function's device.
  uint32_t getKernelIndex(gpu::LaunchFuncOp op, TypeRange types) const {
    auto sizes = llvm::map_to_vector(types, [](Type type) -> int32_t {
      return isa<LLVM::LLVMPointerType>(type)
                 ? DISC_RAL_PARAMETER_POINTER
                 : DataLayout().getTypeSize(type).getFixedValue();
    });
    auto parameters = DenseI32ArrayAttr::get(op.getContext(), sizes);
    DeviceCode &device = *lowering.getFrame(op)->device;
    auto [found, added] = device.kernelIndices.try_emplace(
        {op.getKernel(), parameters}, device.kernels.size());
    if (!added)
      return found->second;

    Operation *container = lowering.symbols.lookup(op.getKernelModuleName());
    Operation *declaration = isa<gpu::BinaryOp>(container)
                                 ? nullptr
                                 : lowering.symbolTables.lookupSymbolIn(
                                       container, op.getKernelName());
    KernelOp compiled = lowering.kernels.lookup(op.getKernel());
    Operation *definition = compiled      ? compiled.getOperation()
                            : declaration ? declaration
                                          : op.getOperation();
    device.kernels.push_back(
        {compiled ? compiled.getSourceName().str()
                  : getSourceName(container, op.getKernelName()),
         definition->getLoc(), container, op.getKernelName(), compiled,
         parameters,
         lowering.barePointers && !compiled ? std::nullopt
                                            : spellOperands(op)});
    return found->second;
  }
};

struct WaitLowering : RalPattern<gpu::WaitOp> {
  using RalPattern::RalPattern;

  LogicalResult
  matchAndRewrite(gpu::WaitOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    AsyncScope scope(lowering, op, rewriter);
    ValueRange tokens = adaptor.getAsyncDependencies();
    if (!op.getAsyncToken() && tokens.empty())
      RuntimeCall(lowering, op, rewriter).emit(DISC_RAL_CALL_WAIT);
    else if (!op.getAsyncToken())
      RuntimeCall(lowering, op, rewriter)
          .addInteger(64, tokens.size())
          .addArray(tokens)
          .emit(DISC_RAL_CALL_WAIT_TOKENS);
    scope.replace();
    return success();
  }
};

struct WaitForAllLowering : RalPattern<WaitOp> {
  using RalPattern::RalPattern;

  LogicalResult
  matchAndRewrite(WaitOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    RuntimeCall(lowering, op, rewriter).emit(DISC_RAL_CALL_WAIT);
    rewriter.eraseOp(op);
    return success();
  }
};

struct SetDeviceLowering : RalPattern<gpu::SetDefaultDeviceOp> {
  using RalPattern::RalPattern;

  LogicalResult
  matchAndRewrite(gpu::SetDefaultDeviceOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    RuntimeCall(lowering, op, rewriter)
        .add(adaptor.getDevIndex())
        .emit(DISC_RAL_CALL_SET_DEVICE);
    rewriter.eraseOp(op);
    return success();
  }
};
} // namespace

void disc_ral::populateLaunchPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      ModuleLowering &lowering) {
  patterns
      .add<LaunchLowering, WaitLowering, WaitForAllLowering, SetDeviceLowering>(
          converter, lowering);
}
