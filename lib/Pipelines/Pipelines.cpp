//===- Pipelines.cpp - The named pass pipelines ---------------------------===//

#include "disc-ral/Pipelines/Pipelines.h"

#include "disc-ral/Conversion/LinalgToRal/Passes.h"
#include "disc-ral/Conversion/Passes.h"
#include "disc-ral/Dialect/Ral/Transforms/Passes.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace mlir::disc_ral;

using Options = LowerToLLVMPipelineOptions;

/// Levels are for a bundle that travels, so its own CPU is then the oldest.
std::string LowerToLLVMPipelineOptions::getTriple() const {
  return triple.empty() && !levels.empty() ? llvm::sys::getProcessTriple()
                                           : triple.getValue();
}

static void lowerTensors(OpPassManager &pm, const Options &options) {
  pm.addPass(createLinalgToRalPass({llvm::to_vector(options.devices),
                                    llvm::to_vector(options.vendorLibraries),
                                    options.getTriple(), options.cpu,
                                    options.features}));
}

static void outline(OpPassManager &pm, const Options &) {
  pm.addPass(createHoistKernelGlobalsPass());
  pm.addNestedPass<func::FuncOp>(createInlineAsyncPass());
  pm.addNestedPass<func::FuncOp>(createGpuLaunchSinkIndexComputationsPass());
  pm.addPass(createGpuKernelOutliningPass());
}

static void injectContext(OpPassManager &pm, const Options &) {
  // Before any pass that folds, while an entry still receives the inputs that
  // it does not use.
  pm.addPass(createInjectExecutionContextPass());
  // What only kernels call has been copied into their modules.
  pm.addPass(createSymbolDCEPass());
}

static void placeBuffers(OpPassManager &pm, const Options &options) {
  pm.addNestedPass<func::FuncOp>(createCheckLinalgPass());
  pm.nestAny().addPass(createLowerStructuredOpsPass());
  pm.addPass(createAssignDevicesPass({llvm::to_vector(options.devices)}));
  pm.addNestedPass<func::FuncOp>(createGuardHostCodePass());
  pm.addPass(createPlaceBuffersPass());
}

static void expand(OpPassManager &pm, const Options &) {
  pm.nestAny().addPass(createExpandOpsPass());
}

static void compileForCpu(OpPassManager &pm, const Options &options) {
  pm.addPass(
      createGPUToCPUPass({options.getTriple(), options.cpu, options.features,
                          llvm::to_vector(options.levels), options.checked}));
}

static void compileForCuda(OpPassManager &pm, const Options &options) {
  pm.addPass(createGPUToCUDAPass(
      {llvm::to_vector(options.cudaArchs), options.cudaToolkit},
      options.observer));
}

static void lowerHost(OpPassManager &pm, const Options &options) {
  pm.addPass(createRalToLLVMPass(
      {options.getTriple(), options.cpu, options.features, options.barePointers,
       options.standalone, llvm::to_vector(options.levels)}));
}

static constexpr Phase phases[] = {
    {"tensors", lowerTensors},
    {kOutlinePhase, outline},
    {"inject-context", injectContext},
    {kPlacePhase, placeBuffers},
    {"expand", expand},
    {kCpuPhase, compileForCpu},
    {kCudaPhase, compileForCuda},
    {"llvm-dialect", lowerHost},
};

ArrayRef<Phase> disc_ral::getPhases() { return phases; }

void disc_ral::buildLowerToLLVMPipeline(OpPassManager &pm,
                                        const Options &options) {
  for (const Phase &phase : phases)
    phase.build(pm, options);
}

void disc_ral::registerDialect(DialectRegistry &registry) {
  registry.insert<RalDialect>();
}

/// Upstream's registration would keep the last value of a repeated option.
static LogicalResult
buildFromText(OpPassManager &pm, StringRef text,
              function_ref<LogicalResult(const Twine &)> fail) {
  Options options;
  if (failed(options.parseFromString(text)))
    return failure();
  for (const auto *option :
       {&options.cudaToolkit, &options.triple, &options.cpu, &options.features})
    if (option->getNumOccurrences() > 1)
      return fail("the option '" + option->ArgStr +
                  "' is given more than once");
  buildLowerToLLVMPipeline(pm, options);
  return success();
}

void disc_ral::registerPassesAndPipelines() {
  disc_ral::registerTransformsPasses();
  disc_ral::registerConversionPasses();
  disc_ral::registerLinalgToRalPasses();
  registerPassPipeline(
      "disc-lower-to-llvm",
      "Lowers host code and gpu kernels to LLVM and calls of the runtime",
      buildFromText,
      [](function_ref<void(const mlir::detail::PassOptions &)> describe) {
        describe(Options());
      });
}
