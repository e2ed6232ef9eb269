//===- NVGPU.cpp - Lowers the nvgpu ops of CUDA kernels -------------------===//

#include "Modules.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDALOWERNVGPUPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

static bool isNVGPUOp(Operation *op) {
  return op->getName().getDialectNamespace() == "nvgpu";
}

namespace {
struct CUDALowerNVGPUPass
    : disc_ral::impl::CUDALowerNVGPUPassBase<CUDALowerNVGPUPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    createConvertNVGPUToNVVMPass()->getDependentDialects(registry);
  }
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    if (!isForCuda(module) || !findOp(module, isNVGPUOp))
      return markAllAnalysesPreserved();
    OpPassManager pm(module.getOperationName());
    pm.addPass(createConvertNVGPUToNVVMPass());
    if (failed(runPipeline(pm, module)))
      signalPassFailure();
  }
};
} // namespace
