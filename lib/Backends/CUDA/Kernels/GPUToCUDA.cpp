//===- GPUToCUDA.cpp - Kernels as CUDA binaries ---------------------------===//

#include "GPUToCUDA.h"

#include "Backends/Common/Expand/Expand.h"
#include "disc-ral/Support/Symbols.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVM/NVVM/Target.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_GPUTOCUDAPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct GPUToCUDAPass : disc_ral::impl::GPUToCUDAPassBase<GPUToCUDAPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    createConvertNVGPUToNVVMPass()->getDependentDialects(registry);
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
  LogicalResult lowerToJobs(gpu::GPUModuleOp module,
                            ArrayRef<gpu::LaunchFuncOp> launches,
                            const CudaToolkit &toolkit,
                            SmallVectorImpl<PtxJob> &jobs);
  LogicalResult replaceByBinaries(MutableArrayRef<PtxJob> jobs,
                                  const CudaToolkit &toolkit);
  SmallVector<NVVM::NVVMTargetAttr> getTargets(gpu::GPUModuleOp module,
                                               bool hasClusters) const;

  StageObserver *observer = nullptr;
};
} // namespace

/// The architectures are the option's, else those of the module's own targets,
/// else the oldest that will do. The rest is as its first target says.
SmallVector<NVVM::NVVMTargetAttr>
GPUToCUDAPass::getTargets(gpu::GPUModuleOp module, bool hasClusters) const {
  MLIRContext *context = module.getContext();
  auto unset = NVVM::NVVMTargetAttr::get(context);
  SmallVector<NVVM::NVVMTargetAttr> own;
  if (ArrayAttr targets = module.getTargetsAttr())
    for (Attribute attr : targets)
      if (auto target = dyn_cast<NVVM::NVVMTargetAttr>(attr))
        own.push_back(target);

  SetVector<StringRef> chips(archs.begin(), archs.end());
  for (NVVM::NVVMTargetAttr target : own)
    if (archs.empty() && target.getChip() != unset.getChip())
      chips.insert(target.getChip());
  if (chips.empty())
    chips.insert(hasClusters ? "sm_90" : "sm_80");

  NVVM::NVVMTargetAttr model = own.empty() ? unset : own.front();
  return llvm::map_to_vector(chips, [&](StringRef chip) {
    return NVVM::NVVMTargetAttr::get(context, model.getO(), unset.getTriple(),
                                     chip, /*features=*/"", model.getFlags(),
                                     model.getLink());
  });
}

static Operation *findOp(gpu::GPUModuleOp module,
                         function_ref<bool(Operation *)> matches) {
  Operation *found = nullptr;
  module.walk(
      [&](Operation *op) { found = !found && matches(op) ? op : found; });
  return found;
}

/// Gives each launched kernel a name that PTX can have.
static LogicalResult renameKernels(gpu::GPUModuleOp module,
                                   ArrayRef<gpu::LaunchFuncOp> launches,
                                   SmallVectorImpl<KernelOp> &records) {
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
      auto b = OpBuilder::atBlockEnd(module->getBlock());
      records.push_back(
          KernelOp::create(b, kernel.getLoc(),
                           SymbolRefAttr::get(module.getSymNameAttr(),
                                              FlatSymbolRefAttr::get(name)),
                           getSourceName(module, launch.getKernelName())));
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

static SmallVector<CodeReport> listKernels(gpu::GPUModuleOp module,
                                           ArrayRef<KernelOp> records,
                                           StringRef arch) {
  return llvm::map_to_vector(records, [&](KernelOp record) {
    return CodeReport{record.getSourceName().str(),
                      record.getLoc(),
                      "cuda",
                      {module.getName(), arch},
                      record.getKernel().getLeafReference().str()};
  });
}

LogicalResult GPUToCUDAPass::lowerToJobs(gpu::GPUModuleOp module,
                                         ArrayRef<gpu::LaunchFuncOp> launches,
                                         const CudaToolkit &toolkit,
                                         SmallVectorImpl<PtxJob> &jobs) {
  module->removeAttr(kDeviceAttr);
  SmallVector<KernelOp, 0> records;
  if (failed(renameKernels(module, launches, records)))
    return failure();
  Operation *clustered = findOp(
      module, llvm::IsaPred<gpu::ClusterIdOp, gpu::ClusterDimOp,
                            gpu::ClusterBlockIdOp, gpu::ClusterDimBlocksOp>);
  for (gpu::LaunchFuncOp launch : launches)
    clustered = launch.hasClusterSize() ? launch : clustered;
  SmallVector<NVVM::NVVMTargetAttr> targets = getTargets(module, clustered);
  // Or the verifier would hold the ops to chips that are not compiled for.
  module.removeTargetsAttr();
  bool isLowLevel = findOp(module, [](Operation *op) {
    return llvm::is_contained({"nvvm", "nvgpu"},
                              op->getName().getDialectNamespace()) ||
           isa<LLVM::InlineAsmOp, LLVM::CallIntrinsicOp>(op);
  });

  unsigned oldest = UINT_MAX;
  for (NVVM::NVVMTargetAttr &target : targets) {
    StringRef chip = target.getChip();
    if (failed(checkCudaArch(module.getLoc(), chip)))
      return failure();
    unsigned number = getChipNumber(chip);
    oldest = std::min(oldest, number);
    if (clustered && number < 90)
      return emitError(clustered->getLoc())
             << "clusters need sm_90 or later, but the kernel is compiled for "
             << chip;
    // With no feature, LLVM writes the oldest PTX that the chip allows, which
    // the most drivers read. Hand-picked instructions may need a newer one, as
    // do the shuffles on old chips.
    if (!isLowLevel && number >= 70)
      continue;
    FailureOr<std::string> ptx = findNewestPtx(module.getLoc(), toolkit, chip);
    if (failed(ptx))
      return failure();
    target = NVVM::NVVMTargetAttr::get(&getContext(), target.getO(),
                                       target.getTriple(), chip, *ptx,
                                       target.getFlags(), target.getLink());
  }

  OpPassManager before(module.getOperationName()),
      after(module.getOperationName());
  before.addPass(createConvertNVGPUToNVVMPass());
  after.addPass(createConvertNVVMToLLVMPass());
  // Before sm_80, LLVM's substitute for the instruction rounds twice.
  if (oldest < 80)
    module.walk(expandBFloatFma);
  widenParameters(module, launches);
  placeAllocas(module);
  if ((isLowLevel && failed(runPipeline(before, module))) ||
      failed(lowerToNVVM(module, records, oldest)) || failed(verify(module)))
    return failure();
  for (NVVM::NVVMTargetAttr target : targets)
    if (failed(target.verifyTarget(module)))
      return failure();
  if (isLowLevel && failed(runPipeline(after, module)))
    return failure();

  hoistLoweredAllocas(module);
  alignBuffers(module);
  KernelLaunches kernels = groupLaunches(module, launches);
  boundBlockSizes(kernels);
  FailureOr<unsigned> version = checkParameters(kernels);
  if (failed(version) || failed(placeSharedMemory(module, kernels, targets)))
    return failure();
  for (NVVM::NVVMTargetAttr target : targets)
    jobs.push_back({module, target,
                    listKernels(module, records, target.getChip()), records,
                    *version});
  addSourceLines(module);
  return success();
}

LogicalResult GPUToCUDAPass::replaceByBinaries(MutableArrayRef<PtxJob> jobs,
                                               const CudaToolkit &toolkit) {
  SmallVector<Attribute> objects;
  for (auto [i, job] : llvm::enumerate(jobs)) {
    if (failed(assemble(job, toolkit, observer, objects)))
      return failure();
    if (i + 1 < jobs.size() && jobs[i + 1].module == job.module)
      continue;
    OpBuilder builder(job.module);
    gpu::BinaryOp::create(builder, job.module.getLoc(), job.module.getName(),
                          nullptr, objects);
    job.module.erase();
    objects.clear();
  }
  return success();
}

LogicalResult GPUToCUDAPass::compileAll() {
  ModuleOp host = getOperation();
  for (const std::string &arch : archs)
    if (failed(checkCudaArch(host.getLoc(), arch)))
      return failure();

  if ((!archs.empty() || !toolkitRoot.empty()) &&
      llvm::none_of(host.getOps(), [](Operation &op) {
        DeviceAttr device = getDevice(&op);
        return device && &device.getBackend() == &getCudaBackend();
      }))
    return emitError(host.getLoc(), "a CUDA architecture or toolkit is given, "
                                    "but cuda is not among the devices");

  DenseMap<StringAttr, SmallVector<gpu::LaunchFuncOp>> launches;
  host.walk([&](gpu::LaunchFuncOp launch) {
    launches[launch.getKernelModuleName()].push_back(launch);
  });
  auto modules = llvm::filter_to_vector(
      host.getOps<gpu::GPUModuleOp>(),
      [](Operation *op) { return getKernelBackend(op) == &getCudaBackend(); });
  if (modules.empty()) {
    markAllAnalysesPreserved();
    return success();
  }

  // An observer sees every module's PTX, whatever becomes of it afterwards.
  CudaToolkit toolkit = CudaToolkit::locate(toolkitRoot);
  Location first = modules.front().getLoc();
  if (!observer && failed(toolkit.check(first)))
    return failure();
  SmallVector<PtxJob> jobs;
  bool ok = llvm::all_of(modules, [&](gpu::GPUModuleOp module) {
    return succeeded(lowerToJobs(
        module, launches.lookup(module.getSymNameAttr()), toolkit, jobs));
  });
  // The modules before one that fails are still shown.
  if (ok || observer)
    ok &= succeeded(emitPtx(jobs, toolkit, observer));
  ok = ok && succeeded(toolkit.check(first)) &&
       succeeded(replaceByBinaries(jobs, toolkit));
  if (observer)
    for (const PtxJob &job : jobs)
      for (const CodeReport &kernel : job.kernels)
        observer->onKernel(kernel);
  return success(ok);
}

std::unique_ptr<Pass>
disc_ral::createGPUToCUDAPass(GPUToCUDAPassOptions options,
                              StageObserver *observer) {
  auto pass = std::make_unique<GPUToCUDAPass>(std::move(options));
  pass->observer = observer;
  return pass;
}
