//===- Backend.cpp - The CUDA back end ------------------------------------===//

#include "disc-ral/Backends/Backend.h"

#include "Driver.h"
#include "Schedules/Tuning.h"
#include "disc-ral-c/module.h"
#include "disc-ral/Backends/CUDA/Passes.h"
#include "disc-ral/Pipelines/Pipelines.h"

using namespace mlir;
using namespace mlir::disc_ral;
using disc_ral_options::Id;

static void addKernelPasses(OpPassManager &pm, bool hasArchs,
                            const std::string &toolkit,
                            StageObserver *observer) {
  pm.addPass(createCUDAPrepareKernelsPass({hasArchs || !toolkit.empty()}));
  pm.addPass(createCUDASelectTargetsPass());
  OpPassManager &kernels = pm.nest<gpu::GPUModuleOp>();
  kernels.addPass(createCUDAPlaceAllocationsPass());
  kernels.addPass(createCUDALowerNVGPUPass());
  kernels.addPass(createCUDALowerAtomicsPass());
  kernels.addPass(createCUDALowerWarpOpsPass());
  kernels.addPass(createCUDALowerToNVVMPass());
  pm.addPass(createCUDALowerReportsPass());
  pm.addPass(createCUDALayOutBuffersPass());
  pm.addPass(createCUDABoundBlockSizesPass());
  pm.addPass(createCUDAMakeBinariesPass({toolkit}, observer));
}

namespace {
struct KernelPipelineOptions : PassPipelineOptions<KernelPipelineOptions> {
  ListOption<std::string> archs{*this, "cuda-arch",
                                describeOption(Id::cudaArchs)};
  Option<std::string> toolkit{*this, "cuda-toolkit",
                              describeOption(Id::cudaToolkit)};
};

struct CudaBackend final : Backend {
  StringRef getName() const override { return "cuda"; }
  int32_t getRuntimeDevice() const override { return DISC_RAL_DEVICE_CUDA; }
  const TensorBackend &getTensorBackend() const override {
    return getCudaTensorBackend();
  }
  bool hasOwnMemory() const override { return true; }
  bool runsBinaries() const override { return true; }
  /// An atomic's loop depends on which results are used, and bf16 on the chip.
  bool keeps(Kept ops) const override { return ops != Kept::Views; }

  void registerPasses() const override {
    registerCUDAPasses();
    PassPipelineRegistration<KernelPipelineOptions>(
        "disc-gpu-to-cuda",
        "Compiles kernels through NVVM, libdevice and ptxas",
        [](OpPassManager &pm, const KernelPipelineOptions &options) {
          pm.addPass(createCUDAConfigurePass({llvm::to_vector(options.archs)}));
          addKernelPasses(pm, !options.archs.empty(), options.toolkit,
                          /*observer=*/nullptr);
        });
  }
  void addPasses(Point point, OpPassManager &pm,
                 const LowerToLLVMPipelineOptions &options) const override {
    switch (point) {
    case Point::Configure:
      return pm.addPass(
          createCUDAConfigurePass({llvm::to_vector(options.cudaArchs),
                                   options.optLevel, options.tf32}));
    case Point::Schedule:
      pm.addPass(createCUDAScheduleFusionsPass());
      return pm.addPass(createCUDAScheduleOrderingPass());
    case Point::Kernels:
      return addKernelPasses(pm, !options.cudaArchs.empty(),
                             options.cudaToolkit, options.observer);
    }
  }

  LogicalResult
  adaptToGpu(ModuleOp module, StringRef gpu, CompileOptions &options,
             std::vector<std::string> &dependencies) const override {
    return adaptToCudaGpu(module, gpu, options, dependencies);
  }
  LogicalResult checkOptions(ModuleOp module,
                             const CompileOptions &options) const override {
    return checkCudaOptions(module, options);
  }
  void addDependencies(ModuleOp module, const CompileOptions &options,
                       std::vector<std::string> &dependencies) const override {
    addCudaDependencies(module, options, dependencies);
  }
};
} // namespace

const Backend &disc_ral::getCudaBackend() {
  static const CudaBackend backend;
  return backend;
}
