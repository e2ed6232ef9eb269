//===- Pipeline.cpp - The order of the passes on CPU kernels --------------===//

#include "disc-ral/Backends/CPU/Passes.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
/// Those of `disc-cpu-configure`.
struct GPUToCPUOptions : PassPipelineOptions<GPUToCPUOptions> {
  Option<std::string> triple{
      *this, "triple",
      llvm::cl::desc("The host's triple; by default, this machine's")};
  Option<std::string> cpu{
      *this, "cpu",
      llvm::cl::desc("The host's CPU; by default this machine's, unless a "
                     "triple is given")};
  Option<std::string> features{
      *this, "features",
      llvm::cl::desc("The host's features, such as +avx2,-fma")};
  ListOption<std::string> levels{
      *this, "levels",
      llvm::cl::desc(
          "Later CPUs, for each of which the kernels are compiled again")};
  Option<bool> checked{
      *this, "checked",
      llvm::cl::desc(
          "Report bad accesses, races and divergent barriers as they happen"),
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
