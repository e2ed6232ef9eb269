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

static StringRef schedule(KernelEmitter &e) {
  const std::optional<Contraction> &product = e.fusion.contraction;
  // A CPU is slow to store half a warp under a mask.
  if (!product)
    return emitRowKernel(e, /*mayHalveWarps=*/true);
  if (product->call)
    return emitDispatch(e);
  TileStyle style;
  style.prefetches = style.hasShortTiles = true;
  return product->winograd ? emitWinograd(e, style) : emitTileKernel(e, style);
}

void CPUScheduleFusionsPass::runOnOperation() {
  FailureOr<bool> changed =
      scheduleFusions(getOperation(), getCpuBackend(), schedule);
  if (failed(changed))
    signalPassFailure();
  else if (!*changed)
    markAllAnalysesPreserved();
}
