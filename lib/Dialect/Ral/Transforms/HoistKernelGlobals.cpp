//===- HoistKernelGlobals.cpp - Host globals in launches ------------------===//

#include "disc-ral/Analysis/CallGraph.h"
#include "disc-ral/Dialect/Ral/Transforms/Passes.h"
#include "disc-ral/Support/MemorySpaces.h"
#include "disc-ral/Support/Structure.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_HOISTKERNELGLOBALSPASS
#include "disc-ral/Dialect/Ral/Transforms/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct HoistKernelGlobalsPass
    : disc_ral::impl::HoistKernelGlobalsPassBase<HoistKernelGlobalsPass> {
  void runOnOperation() override;
};
} // namespace

void HoistKernelGlobalsPass::runOnOperation() {
  SmallVector<gpu::LaunchOp> launches;
  getOperation().walk([&](gpu::LaunchOp op) { launches.push_back(op); });
  moveKernelsToFront(getOperation());

  SymbolTable symbols(getOperation());
  SetVector<Operation *> users =
      CallGraph(symbols).findReaching([&](Operation *op) {
        auto get = dyn_cast<memref::GetGlobalOp>(op);
        return get && !isWorkgroupMemory(get.getType()) &&
               !symbols.lookup<memref::GlobalOp>(get.getName()).getConstant();
      });
  for (gpu::LaunchOp launch : launches) {
    if (failed(inlineCalls(
            launch, symbols, [&](func::FuncOp f) { return users.contains(f); },
            "so the kernel cannot share a mutable global with the host; pass "
            "the global as an argument")))
      return signalPassFailure();
    launch.walk([&](memref::GetGlobalOp get) {
      if (!isWorkgroupMemory(get.getType()))
        get->moveBefore(launch);
    });
  }
}
