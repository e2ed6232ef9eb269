//===- Modules.cpp - The modules of CUDA kernels --------------------------===//

#include "Modules.h"

using namespace mlir;
using namespace mlir::disc_ral;

SmallVector<CudaModule> disc_ral::findKernelModules(ModuleOp host) {
  SmallVector<CudaModule> all;
  DenseMap<StringAttr, size_t> indices;
  for (auto module : host.getOps<gpu::GPUModuleOp>()) {
    if (!isForCuda(module))
      continue;
    indices[module.getSymNameAttr()] = all.size();
    all.push_back({module, {}, {}});
  }
  if (all.empty())
    return all;

  auto find = [&](SymbolRefAttr kernel) {
    auto found = indices.find(kernel.getRootReference());
    return found == indices.end() ? nullptr : &all[found->second];
  };
  host.walk([&](gpu::LaunchFuncOp launch) {
    CudaModule *kernels = find(launch.getKernel());
    if (kernels && launch->getParentOfType<ModuleOp>() == host)
      kernels->launches.push_back(launch);
  });
  for (auto record : host.getOps<KernelOp>())
    if (CudaModule *kernels = find(record.getKernel()))
      kernels->records.push_back(record);
  return all;
}

Operation *disc_ral::findOp(gpu::GPUModuleOp module,
                            function_ref<bool(Operation *)> matches) {
  Operation *found = nullptr;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!matches(op))
      return WalkResult::advance();
    found = op;
    return WalkResult::interrupt();
  });
  return found;
}

LogicalResult disc_ral::reportMissingPass(Operation *op, StringRef pass) {
  return emitError(op->getLoc()) << "this '" << op->getName() << "' needs '"
                                 << pass << "' to run first";
}

FailureOr<SmallVector<NVVM::NVVMTargetAttr>>
disc_ral::getTargets(gpu::GPUModuleOp module) {
  ArrayAttr targets = module.getTargetsAttr();
  if (!targets || targets.empty() ||
      !llvm::all_of(targets, llvm::IsaPred<NVVM::NVVMTargetAttr>))
    return reportMissingPass(module, "disc-cuda-select-targets");
  return llvm::to_vector(targets.getAsRange<NVVM::NVVMTargetAttr>());
}

bool disc_ral::isLowered(Operation *op) {
  return isa<gpu::GPUModuleOp>(op) ||
         isa_and_present<LLVM::LLVMDialect, NVVM::NVVMDialect>(
             op->getDialect());
}

bool disc_ral::isReport(Operation *op) {
  if (!isa<gpu::PrintfOp>(op))
    return isa<cf::AssertOp>(op);
  return llvm::all_of(op->getOperandTypes(), [](Type type) {
    return type.isF64() || type.isSignlessInteger(64);
  });
}

FailureOr<KernelLaunches> disc_ral::getLoweredKernels(const CudaModule &kernels,
                                                      bool mayHaveReports) {
  gpu::GPUModuleOp module = kernels.module;
  if (!module->hasAttr(LLVM::LLVMDialect::getDataLayoutAttrName()))
    return reportMissingPass(module, "disc-cuda-lower-to-nvvm");
  if (Operation *op = findOp(module, [&](Operation *op) {
        return !isLowered(op) && !(mayHaveReports && isReport(op));
      }))
    return reportMissingPass(op, isReport(op) ? "disc-cuda-lower-reports"
                                              : "disc-cuda-lower-to-nvvm");

  DenseSet<Attribute> described;
  for (KernelOp record : kernels.records)
    described.insert(record.getKernel());
  SymbolTable symbols(module);
  KernelLaunches launched;
  for (gpu::LaunchFuncOp launch : kernels.launches) {
    auto kernel = symbols.lookup<LLVM::LLVMFuncOp>(launch.getKernelName());
    if (!kernel || !described.contains(launch.getKernel()))
      return reportMissingPass(launch, "disc-cuda-prepare-kernels");
    launched[kernel].push_back(launch);
  }
  return launched;
}
