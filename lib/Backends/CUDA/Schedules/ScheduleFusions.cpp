//===- ScheduleFusions.cpp - The schedule of each fusion ------------------===//

#include "Backends/CUDA/Target.h"
#include "Backends/Common/Schedules/Schedules.h"
#include "Schedules.h"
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

static StringRef emit(GridEmitter &e) {
  if (const std::optional<Contraction> &product = e.fusion.contraction) {
    if (product->call)
      return emitDispatch(e);
    if (product->attention) {
      emitAttention(e);
      return "attention";
    }
    emitProduct(e);
    return findChannelLoop(product->op) ? "conv" : "matmul";
  }
  Node &root = *e.fusion.root;
  Survey survey(e, root, MemoryOrder(root));
  if (survey.reductions.empty())
    emitMap(e, root);
  else
    emitReductions(e, root, survey);
  return survey.reductions.empty() && root.kind != Node::Reduction ? "map"
                                                                   : "reduce";
}

static Scheduled schedule(Fusion &fusion, ImplicitLocOpBuilder &caller) {
  DeviceAttr device =
      getDevice(caller.getInsertionPoint()->getParentOfType<func::FuncOp>());
  GridEmitter e(fusion, caller, getOldestChip(device) >= 80,
                allowsTf32(device));
  return {e.finish(emit(e)), e.getOperands()};
}

void CUDAScheduleFusionsPass::runOnOperation() {
  FailureOr<bool> changed =
      scheduleFusions(getOperation(), getCudaBackend(), schedule);
  if (failed(changed))
    signalPassFailure();
  else if (!*changed)
    markAllAnalysesPreserved();
}
