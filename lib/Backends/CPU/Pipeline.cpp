//===- Pipeline.cpp - The order of the passes on CPU kernels --------------===//

#include "disc-ral/Backends/CPU/Passes.h"
#include "disc-ral/Pipelines/Pipelines.h"

using namespace mlir;
using namespace mlir::disc_ral;
using disc_ral_options::Id;

namespace {
/// Those of `disc-cpu-configure`.
struct GPUToCPUOptions : PassPipelineOptions<GPUToCPUOptions> {
  Option<std::string> triple{*this, "triple", describeOption(Id::triple)};
  Option<std::string> cpu{*this, "cpu", describeOption(Id::cpu)};
  Option<std::string> features{*this, "features", describeOption(Id::features)};
  ListOption<std::string> levels{*this, "levels", describeOption(Id::levels)};
  Option<bool> checked{*this, "checked", describeOption(Id::checked),
                       llvm::cl::init(false)};
};
} // namespace

void disc_ral::addCpuKernelPasses(OpPassManager &pm) {
  pm.addPass(createCPUSpecializePass());
  OpPassManager &kernels = pm.nest<gpu::GPUModuleOp>();
  kernels.addPass(createCPUFlattenPass());
  kernels.addPass(createCPUInsertChecksPass());
  kernels.addPass(createCPULowerThreadsPass());
  kernels.addPass(createCPUScalarizePass());
  kernels.addPass(createCPUChooseLanesPass());
  kernels.addPass(createCPUEmitWarpsPass());
  kernels.addPass(createCPUVectorMathPass());
  pm.addPass(createCPUMoveToHostPass());
}

void disc_ral::registerGPUToCPUPipeline() {
  PassPipelineRegistration<GPUToCPUOptions>(
      "disc-gpu-to-cpu", "Compiles kernels into vectorised host functions",
      [](OpPassManager &pm, const GPUToCPUOptions &options) {
        pm.addPass(createCPUConfigurePass(
            {options.triple, options.cpu, options.features,
             llvm::to_vector(options.levels), options.checked}));
        addCpuKernelPasses(pm);
      });
}
