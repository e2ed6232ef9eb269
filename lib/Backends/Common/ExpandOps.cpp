//===- ExpandOps.cpp - Expands ops in host code and kernels ---------------===//

#include "Conversion/Expand/Expand.h"
#include "KernelOps.h"
#include "disc-ral/Backends/Common/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_EXPANDOPSPASS
#include "disc-ral/Backends/Common/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct ExpandOpsPass : disc_ral::impl::ExpandOpsPassBase<ExpandOpsPass> {
  LogicalResult initialize(MLIRContext *context) override {
    expander = std::make_shared<OpExpander>(context);
    return success();
  }
  void runOnOperation() override {
    WalkResult kernels = getOperation()->walk([](gpu::GPUModuleOp module) {
      return WalkResult(expandKernelOps(module));
    });
    if (kernels.wasInterrupted() || failed(expander->run(getOperation())))
      signalPassFailure();
  }

  std::shared_ptr<const OpExpander> expander;
};
} // namespace
