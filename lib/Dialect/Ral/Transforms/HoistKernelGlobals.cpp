//===- HoistKernelGlobals.cpp - Host globals in launches ------------------===//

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

/// The functions that reach a mutable host global, through calls too.
static SetVector<Operation *> findGlobalUsers(ModuleOp module,
                                              const SymbolTable &symbols) {
  SetVector<Operation *> users;
  DenseMap<Operation *, SmallVector<Operation *>> callers;
  for (auto function : module.getOps<func::FuncOp>()) {
    function.walk([&](Operation *op) {
      if (auto call = dyn_cast<func::CallOp>(op))
        callers[symbols.lookup(call.getCallee())].push_back(function);
      auto get = dyn_cast<memref::GetGlobalOp>(op);
      if (get && !isWorkgroupMemory(get.getType()) &&
          !symbols.lookup<memref::GlobalOp>(get.getName()).getConstant())
        users.insert(function);
    });
  }
  for (size_t i = 0; i < users.size(); ++i)
    users.insert_range(callers.lookup(users[i]));
  return users;
}

void HoistKernelGlobalsPass::runOnOperation() {
  SmallVector<gpu::LaunchOp> launches;
  getOperation().walk([&](gpu::LaunchOp op) { launches.push_back(op); });
  if (launches.empty())
    return markAllAnalysesPreserved();

  SymbolTable symbols(getOperation());
  SetVector<Operation *> users = findGlobalUsers(getOperation(), symbols);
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
