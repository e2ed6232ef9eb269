//===- OutlineKernels.cpp - From gpu.launch to gpu.module -----------------===//

#include "disc-ral/Dialect/Ral/Transforms/Passes.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "disc-ral/Dialect/Ral/Transforms/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

static OpPassManager getUpstreamPasses() {
  OpPassManager pm(ModuleOp::getOperationName());
  pm.addNestedPass<func::FuncOp>(createGpuLaunchSinkIndexComputationsPass());
  pm.addPass(createGpuKernelOutliningPass());
  return pm;
}

namespace {
struct OutlineKernelsPass
    : disc_ral::impl::OutlineKernelsPassBase<OutlineKernelsPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    getUpstreamPasses().getDependentDialects(registry);
  }
  void runOnOperation() override;
};
} // namespace

void OutlineKernelsPass::runOnOperation() {
  auto getName = [&](StringRef function) {
    return FlatSymbolRefAttr::get(&getContext(), (function + "_kernel").str());
  };
  for (auto function : getOperation().getOps<func::FuncOp>()) {
    if (!function->hasAttr(kOriginalAttr))
      continue;
    function.walk([&](gpu::LaunchOp launch) {
      if (launch.getFunction())
        return;
      launch.setFunctionAttr(getName(getOriginalName(function)));
      if (!launch.getModule())
        launch.setModuleAttr(getName(function.getName()));
    });
  }
  OpPassManager pm = getUpstreamPasses();
  if (failed(runPipeline(pm, getOperation())))
    signalPassFailure();
}
