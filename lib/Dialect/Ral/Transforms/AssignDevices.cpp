//===- AssignDevices.cpp - Host code and kernels per device ---------------===//

#include "disc-ral/Dialect/Ral/Transforms/Dispatches.h"
#include "disc-ral/Dialect/Ral/Transforms/Passes.h"
#include "disc-ral/Support/Symbols.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_ASSIGNDEVICESPASS
#include "disc-ral/Dialect/Ral/Transforms/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct AssignDevicesPass
    : disc_ral::impl::AssignDevicesPassBase<AssignDevicesPass> {
  using Base::Base;
  void runOnOperation() override;
};
} // namespace

/// Copies `originals` for CUDA, and makes the copies refer to each other.
static SmallVector<Operation *> copyForCuda(ArrayRef<Operation *> originals,
                                            SymbolTable &symbols) {
  SmallVector<Operation *> copies;
  DenseMap<StringAttr, StringAttr> renamed;
  for (Operation *original : originals) {
    StringAttr name = SymbolTable::getSymbolName(original);
    Operation *copy = copies.emplace_back(original->clone());
    renamed[name] = getUnusedName(symbols, name.getValue() + "_cuda");
    SymbolTable::setSymbolName(copy, renamed[name]);
    symbols.insert(copy, std::next(original->getIterator()));
  }
  for (Operation *copy : copies) {
    if (!isa<func::FuncOp>(copy))
      continue;
    copy->walk([&](Operation *op) {
      if (auto call = dyn_cast<func::CallOp>(op)) {
        if (StringAttr name = renamed.lookup(call.getCalleeAttr().getAttr()))
          call.setCallee(name);
      } else if (auto dispatch = dyn_cast<DispatchOp>(op)) {
        if (auto target = op->getAttrOfType<StringAttr>(kCudaTargetAttr))
          dispatch.setCallTargetNameAttr(target);
      } else if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op)) {
        launch.setKernelAttr(
            SymbolRefAttr::get(renamed.lookup(launch.getKernelModuleName()),
                               launch.getKernel().getNestedReferences()));
      }
    });
  }
  return copies;
}

void AssignDevicesPass::runOnOperation() {
  ModuleOp module = getOperation();
  for (const std::string &device : devices) {
    if (device == kCpuDevice || device == kCudaDevice)
      continue;
    emitError(module.getLoc())
        << "unknown device '" << device << "'; the devices are cpu and cuda";
    return signalPassFailure();
  }

  SymbolTable symbols(module);
  SetVector<Operation *> code;
  gpu::LaunchFuncOp precompiledLaunch;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (getContextArgument(function))
      code.insert(function);
    function.walk([&](gpu::LaunchFuncOp launch) {
      Operation *container = symbols.lookup(launch.getKernelModuleName());
      if (isPrecompiled(container)) {
        precompiledLaunch = precompiledLaunch ? precompiledLaunch : launch;
        return;
      }
      code.insert(container);
      launch->setAttr(
          kKernelNameAttr,
          StringAttr::get(&getContext(),
                          launch.getKernelModuleName().getValue() +
                              "::" + launch.getKernelName().getValue()));
    });
  }

  bool cuda = devices.empty() ? static_cast<bool>(precompiledLaunch)
                              : llvm::is_contained(devices, kCudaDevice);
  bool cpu = !cuda || llvm::is_contained(devices, kCpuDevice);
  if (cpu && precompiledLaunch) {
    emitError(precompiledLaunch.getLoc())
        << "the kernel " << precompiledLaunch.getKernel()
        << " cannot run on the CPU: it is precompiled for CUDA, and the CPU "
           "device needs the kernel's body";
    return signalPassFailure();
  }

  // Kernels that nothing launches would only cost compile time.
  for (auto kernels :
       llvm::make_early_inc_range(module.getOps<gpu::GPUModuleOp>()))
    if (!isPrecompiled(kernels) && !code.contains(kernels))
      symbols.erase(kernels);

  auto assign = [&](ArrayRef<Operation *> ops, StringRef device) {
    for (Operation *op : ops)
      op->setAttr(kDeviceAttr, StringAttr::get(&getContext(), device));
  };
  if (cpu && cuda)
    assign(copyForCuda(code.getArrayRef(), symbols), kCudaDevice);
  assign(code.getArrayRef(), cpu ? kCpuDevice : kCudaDevice);
}
