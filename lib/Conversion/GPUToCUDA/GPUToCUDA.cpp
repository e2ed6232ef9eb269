//===- GPUToCUDA.cpp - Kernels as CUDA binaries ---------------------------===//

#include "GPUToCUDA.h"

#include "disc-ral/Support/Symbols.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Target/LLVM/NVVM/Target.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_GPUTOCUDAPASS
#include "disc-ral/Conversion/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct GPUToCUDAPass : disc_ral::impl::GPUToCUDAPassBase<GPUToCUDAPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registerGPUDialectTranslation(registry);
    registerLLVMDialectTranslation(registry);
    registerNVVMDialectTranslation(registry);
    NVVM::registerNVVMTargetInterfaceExternalModels(registry);
  }
  void runOnOperation() override {
    if (failed(compileAll()))
      signalPassFailure();
  }

  LogicalResult compileAll();
  SetVector<StringRef> getArchs(gpu::GPUModuleOp module) const;
};
} // namespace

/// The option, else the module's own targets, else sm_80.
SetVector<StringRef> GPUToCUDAPass::getArchs(gpu::GPUModuleOp module) const {
  SetVector<StringRef> chosen(archs.begin(), archs.end());
  if (chosen.empty() && module.getTargets()) {
    auto unset = NVVM::NVVMTargetAttr::get(module.getContext());
    for (Attribute attr : module.getTargetsAttr())
      if (auto target = dyn_cast<NVVM::NVVMTargetAttr>(attr))
        if (target.getChip() != unset.getChip())
          chosen.insert(target.getChip());
  }
  if (chosen.empty())
    chosen.insert("sm_80");
  return chosen;
}

/// Gives each launched kernel a name that PTX can have.
static LogicalResult renameKernels(gpu::GPUModuleOp module,
                                   ArrayRef<gpu::LaunchFuncOp> launches) {
  SymbolTable symbols(module);
  DenseMap<StringAttr, StringAttr> names;
  for (gpu::LaunchFuncOp launch : launches) {
    StringAttr &name = names[launch.getKernelName()];
    if (!name) {
      name = launch.getKernelName();
      auto kernel = symbols.lookup<FunctionOpInterface>(name);
      if (kernel.isExternal())
        return emitError(kernel.getLoc())
               << "the kernel '" << name.getValue()
               << "' has no body, and its module has no '" << kBlobAttr << "'";
      std::string identifier = toIdentifier(name);
      if (identifier != name.getValue() || identifier == "_") {
        name = getUnusedName(symbols, "kernel_" + identifier);
        if (failed(symbols.rename(kernel, name)))
          return failure();
      }
    }
    launch.setKernelAttr(SymbolRefAttr::get(module.getSymNameAttr(),
                                            FlatSymbolRefAttr::get(name)));
  }
  for (auto kernel :
       llvm::make_early_inc_range(module.getOps<gpu::GPUFuncOp>()))
    if (kernel.isKernel() &&
        !llvm::is_contained(llvm::make_second_range(names), kernel.getName()))
      kernel.erase();
  return success();
}

LogicalResult GPUToCUDAPass::compileAll() {
  ModuleOp host = getOperation();
  for (const std::string &arch : archs)
    if (failed(checkCudaArch(host.getLoc(), arch)))
      return failure();

  if (!archs.empty() && llvm::none_of(host.getOps(), [](Operation &op) {
        return getAssignedDevice(&op) == kCudaDevice;
      }))
    return emitError(
        host.getLoc(),
        "a CUDA architecture is given, but cuda is not among the devices");

  DenseMap<StringAttr, SmallVector<gpu::LaunchFuncOp>> launches;
  host.walk([&](gpu::LaunchFuncOp launch) {
    launches[launch.getKernelModuleName()].push_back(launch);
  });
  auto modules = llvm::filter_to_vector(
      host.getOps<gpu::GPUModuleOp>(),
      [](Operation *op) { return getAssignedDevice(op) == kCudaDevice; });
  if (modules.empty()) {
    markAllAnalysesPreserved();
    return success();
  }

  FailureOr<CudaToolkit> toolkit = CudaToolkit::find(modules.front().getLoc());
  if (failed(toolkit))
    return failure();
  for (gpu::GPUModuleOp module : modules) {
    module->removeAttr(kDeviceAttr);
    if (failed(
            renameKernels(module, launches.lookup(module.getSymNameAttr()))) ||
        failed(lowerToNVVM(module)))
      return failure();
    SmallVector<Attribute> objects;
    for (StringRef arch : getArchs(module))
      if (failed(checkCudaArch(module.getLoc(), arch)) ||
          failed(emitCudaObjects(module, arch, *toolkit, objects)))
        return failure();
    OpBuilder builder(module);
    gpu::BinaryOp::create(builder, module.getLoc(), module.getName(), nullptr,
                          objects);
    module.erase();
  }
  return success();
}
