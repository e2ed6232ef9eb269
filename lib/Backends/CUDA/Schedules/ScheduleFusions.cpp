//===- ScheduleFusions.cpp - The schedule of each fusion ------------------===//

#include "Backends/Common/Schedules/Schedules.h"
#include "disc-ral/Backends/CUDA/Passes.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDASCHEDULEFUSIONSPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct CUDAScheduleFusionsPass
    : disc_ral::impl::CUDAScheduleFusionsPassBase<CUDAScheduleFusionsPass> {
  void runOnOperation() override;
};
} // namespace

static StringRef schedule(KernelEmitter &e) {
  const std::optional<Contraction> &product = e.fusion.contraction;
  return product && product->call ? emitDispatch(e)
                                  : emitRowKernel(e, /*mayHalveWarps=*/false);
}

void CUDAScheduleFusionsPass::runOnOperation() {
  FailureOr<bool> changed =
      scheduleFusions(getOperation(), getCudaBackend(), schedule);
  if (failed(changed))
    signalPassFailure();
  else if (!*changed)
    markAllAnalysesPreserved();
}
