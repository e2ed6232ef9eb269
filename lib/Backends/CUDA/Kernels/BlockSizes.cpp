//===- BlockSizes.cpp - Tells ptxas of each kernel's largest block --------===//

#include "Modules.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDABOUNDBLOCKSIZESPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr int64_t kMaxThreads = 1024;

static int64_t getMostThreads(gpu::LaunchFuncOp launch) {
  int64_t threads = 1;
  for (Value size :
       {launch.getBlockSizeX(), launch.getBlockSizeY(), launch.getBlockSizeZ()})
    threads *= std::clamp<int64_t>(
        getConstantIntValue(size).value_or(kMaxThreads), 1, kMaxThreads);
  return std::min(threads, kMaxThreads);
}

static LogicalResult boundBlockSizes(const CudaModule &kernels) {
  using NVVM::NVVMDialect;
  FailureOr<KernelLaunches> launched = getLoweredKernels(kernels);
  if (failed(launched))
    return failure();
  for (const auto &[kernel, launches] : *launched) {
    if (kernel->hasAttr(NVVMDialect::getMaxntidAttrName()) ||
        kernel->hasAttr(NVVMDialect::getReqntidAttrName()) ||
        kernel->hasAttr(NVVMDialect::getMaxnregAttrName()))
      continue;
    // Only the product of the directive's sizes counts.
    int32_t threads = 1;
    for (gpu::LaunchFuncOp launch : launches)
      threads = std::max<int32_t>(threads, getMostThreads(launch));
    kernel->setAttr(NVVMDialect::getMaxntidAttrName(),
                    DenseI32ArrayAttr::get(kernel->getContext(), threads));
  }
  return success();
}

namespace {
struct CUDABoundBlockSizesPass
    : disc_ral::impl::CUDABoundBlockSizesPassBase<CUDABoundBlockSizesPass> {
  void runOnOperation() override {
    SmallVector<CudaModule> all = findKernelModules(getOperation());
    if (all.empty())
      return markAllAnalysesPreserved();
    for (const CudaModule &kernels : all)
      if (failed(boundBlockSizes(kernels)))
        return signalPassFailure();
  }
};
} // namespace
