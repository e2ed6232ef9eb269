//===- Binaries.cpp - Kernels as CUDA binaries ----------------------------===//

#include "Binaries.h"
#include "disc-ral/Dialect/Ral/IR/Placement.h"

#include "Backends/Common/TypeLayout.h"
#include "mlir/Target/LLVM/NVVM/Target.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDAMAKEBINARIESPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr int64_t kMaxParameterBytes = 32764;
/// The limit before PTX 8.1.
static constexpr int64_t kOldMaxParameterBytes = 4096;
static constexpr uint64_t kMaxParameterAlignment = 128;

namespace {
struct CUDAMakeBinariesPass
    : disc_ral::impl::CUDAMakeBinariesPassBase<CUDAMakeBinariesPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registerGPUDialectTranslation(registry);
    registerLLVMDialectTranslation(registry);
    registerNVVMDialectTranslation(registry);
    NVVM::registerNVVMTargetInterfaceExternalModels(registry);
  }
  void runOnOperation() override;
  LogicalResult replaceByBinaries(MutableArrayRef<PtxJob> jobs,
                                  const CudaToolkit &toolkit);

  StageObserver *observer = nullptr;
};
} // namespace

/// Reports a kernel whose parameters are too large. Returns the PTX version
/// that they need, as in 81, or zero.
static FailureOr<unsigned> checkParameters(const KernelLaunches &kernels) {
  TypeLayout layout(getCudaDataLayout());
  unsigned version = 0;
  for (LLVM::LLVMFuncOp kernel : llvm::make_first_range(kernels)) {
    int64_t bytes = 0;
    for (Type type : kernel.getArgumentTypes())
      bytes = llvm::alignTo(bytes, std::min(layout.getAlignment(type),
                                            kMaxParameterAlignment)) +
              layout.getSize(type);
    if (bytes > kMaxParameterBytes)
      return emitError(kernel.getLoc())
             << "the kernel '" << kernel.getName() << "' has " << bytes
             << " bytes of parameters, over CUDA's limit of "
             << kMaxParameterBytes << "; pass it fewer values, or pass them in "
             << "a memref";
    if (bytes > kOldMaxParameterBytes)
      version = 81;
  }
  return version;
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

/// Adds a job for each target of the module.
static LogicalResult addJobs(const CudaModule &kernels,
                             const CudaToolkit &toolkit,
                             SmallVectorImpl<PtxJob> &jobs) {
  gpu::GPUModuleOp module = kernels.module;
  FailureOr<KernelLaunches> launched = getLoweredKernels(kernels);
  if (failed(launched))
    return failure();
  for (auto global : module.getOps<LLVM::GlobalOp>())
    if (!global.getAlignment())
      return reportMissingPass(global, "disc-cuda-lay-out-buffers");
  FailureOr<SmallVector<NVVM::NVVMTargetAttr>> targets = getTargets(module);
  FailureOr<unsigned> version = checkParameters(*launched);
  if (failed(targets) || failed(version))
    return failure();

  bool isScheduled =
      !launched->empty() && llvm::all_of(*launched, [](const auto &each) {
        return each.first->hasAttr(kScheduledAttr);
      });
  addSourceLines(module);
  for (NVVM::NVVMTargetAttr target : *targets) {
    StringRef chip = target.getChip();
    if (failed(checkCudaArch(module.getLoc(), chip)))
      return failure();
    // With no feature, LLVM writes the oldest PTX that the chip allows, which
    // the most drivers read. Hand-picked instructions may need a newer one, as
    // do the shuffles on old chips.
    FailureOr<std::string> features = std::string();
    if (needsNewestPtx(getDevice(module)) || getChipNumber(chip) < 70)
      features = toolkit.findNewestPtx(module.getLoc(), chip);
    FailureOr<unsigned> asked =
        parsePtxVersion(module.getLoc(), target.getFeatures());
    if (failed(features) || failed(asked))
      return failure();
    jobs.push_back({module,
                    NVVM::NVVMTargetAttr::get(
                        module.getContext(), target.getO(), kCudaTriple, chip,
                        *features, target.getFlags(), target.getLink()),
                    listKernels(module, kernels.records, chip), kernels.records,
                    std::max(*version, *asked), isScheduled});
  }
  return success();
}

LogicalResult
CUDAMakeBinariesPass::replaceByBinaries(MutableArrayRef<PtxJob> jobs,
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

void CUDAMakeBinariesPass::runOnOperation() {
  SmallVector<CudaModule> all = findKernelModules(getOperation());
  if (all.empty())
    return markAllAnalysesPreserved();

  // An observer sees every module's PTX, whatever becomes of it afterwards.
  CudaToolkit toolkit = CudaToolkit::locate(toolkitRoot);
  Location first = all.front().module.getLoc();
  if (!observer && failed(toolkit.check(first)))
    return signalPassFailure();
  SmallVector<PtxJob> jobs;
  bool ok = llvm::all_of(all, [&](const CudaModule &kernels) {
    return succeeded(addJobs(kernels, toolkit, jobs));
  });
  if (ok || observer)
    ok &= succeeded(emitPtx(jobs, toolkit, observer));
  ok = ok && succeeded(toolkit.check(first)) &&
       succeeded(replaceByBinaries(jobs, toolkit));
  for (const PtxJob &job : observer ? ArrayRef(jobs) : ArrayRef<PtxJob>()) {
    if (job.isScheduled && !job.ptx.empty() && observer->wants(Stage::Isa))
      ok &= succeeded(observer->onIsa(job.kernels[0].unit, job.ptx));
    for (const CodeReport &kernel : job.kernels)
      observer->onKernel(kernel);
  }
  if (!ok)
    signalPassFailure();
}

std::unique_ptr<Pass>
disc_ral::createCUDAMakeBinariesPass(CUDAMakeBinariesPassOptions options,
                                     StageObserver *observer) {
  auto pass = std::make_unique<CUDAMakeBinariesPass>(std::move(options));
  pass->observer = observer;
  return pass;
}
