//===- ScheduleFusions.cpp - The schedule of each fusion ------------------===//

#include "Winograd.h"
#include "disc-ral/Backends/CPU/Passes.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CPUSCHEDULEFUSIONSPASS
#include "disc-ral/Backends/CPU/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct CPUScheduleFusionsPass
    : disc_ral::impl::CPUScheduleFusionsPassBase<CPUScheduleFusionsPass> {
  void runOnOperation() override;
};
} // namespace

static StringRef emit(TaskEmitter &e) {
  const std::optional<Contraction> &product = e.fusion.contraction;
  if (!product)
    return emitRowKernel(e);
  if (product->call)
    return emitDispatch(e);
  return product->winograd ? emitWinograd(e) : emitTileKernel(e);
}

static Scheduled schedule(Fusion &fusion, ImplicitLocOpBuilder &caller) {
  TaskEmitter e(fusion, caller);
  return {e.finish(emit(e)), e.getOperands()};
}

void CPUScheduleFusionsPass::runOnOperation() {
  FailureOr<bool> changed =
      scheduleFusions(getOperation(), getCpuBackend(), schedule);
  if (failed(changed))
    signalPassFailure();
  else if (!*changed)
    markAllAnalysesPreserved();
}
