//===- Pipelines.cpp - The named pass pipelines ---------------------------===//

#include "disc-ral/Pipelines/Pipelines.h"

#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Backends/Common/Passes.h"
#include "disc-ral/Backends/Passes.h"
#include "disc-ral/Conversion/Passes.h"
#include "disc-ral/Dialect/Ral/Transforms/Bufferization.h"
#include "disc-ral/Dialect/Ral/Transforms/Passes.h"
#include "disc-ral/Tensor/Passes.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace mlir::disc_ral;
using disc_ral_options::Id;

using Options = LowerToLLVMPipelineOptions;

static void addBackendPasses(Backend::Point point, OpPassManager &pm,
                             const Options &options) {
  for (const Backend *backend : getBackends())
    backend->addPasses(point, pm, options);
}

static void lowerTensors(OpPassManager &pm, const Options &options) {
  pm.addPass(createTensorInlinePass());
  pm.addPass(createTensorNormalizePass());
  pm.addPass(createTensorSimplifySizesPass());
  pm.addPass(createTensorFoldConstantsPass());

  pm.addPass(createAssignDevicesPass(
      {llvm::to_vector(options.devices), /*tensors=*/true}));
  addBackendPasses(Backend::Point::Configure, pm, options);
  TensorChooseLibrariesPassOptions libraries;
  libraries.vendorLibraries = llvm::to_vector(options.vendorLibraries);
  // What is installed here says nothing of another machine.
  if (options.triple.empty() && options.levels.empty())
    libraries.installedLibraries = llvm::to_vector(options.installedLibraries);
  pm.addPass(createTensorChooseLibrariesPass(libraries));

  pm.addPass(createTensorNarrowProductsPass());
  pm.addPass(createTensorChooseLayoutsPass());
  pm.addPass(createTensorChooseMethodsPass());
  pm.addPass(createTensorFormFusionsPass());
  addBackendPasses(Backend::Point::Schedule, pm, options);
  pm.addPass(createTensorBufferizePass());
}

namespace {
struct LinalgToRalOptions : PassPipelineOptions<LinalgToRalOptions> {
  ListOption<std::string> devices{*this, "devices",
                                  describeOption(Id::devices)};
  ListOption<std::string> vendorLibraries{*this, "vendor-libraries",
                                          describeOption(Id::vendorLibraries)};
  ListOption<std::string> installedLibraries{
      *this, "installed-libraries",
      llvm::cl::desc(
          "The vendor libraries that may be chosen where none is named")};
  Option<std::string> triple{*this, "triple", describeOption(Id::triple)};
  Option<std::string> cpu{*this, "cpu", describeOption(Id::cpu)};
  Option<std::string> features{*this, "features", describeOption(Id::features)};
  ListOption<std::string> cudaArchs{*this, "cuda-arch",
                                    describeOption(Id::cudaArchs)};
  Option<bool> tf32{*this, "tf32", describeOption(Id::tf32)};
};
} // namespace

static void buildLinalgToRal(OpPassManager &pm,
                             const LinalgToRalOptions &given) {
  Options options;
  options.devices = llvm::to_vector(given.devices);
  options.vendorLibraries = llvm::to_vector(given.vendorLibraries);
  options.installedLibraries = llvm::to_vector(given.installedLibraries);
  options.triple = given.triple.getValue();
  options.cpu = given.cpu.getValue();
  options.features = given.features.getValue();
  options.cudaArchs = llvm::to_vector(given.cudaArchs);
  options.tf32 = given.tf32.getValue();
  lowerTensors(pm, options);
}

static void beginPipeline(OpPassManager &pm, const Options &options) {
  // From here on, the IR needs no other file.
  pm.addPass(createEmbedBlobsPass());
  pm.addPass(createImportBladeDiscPass());
  lowerTensors(pm, options);
}

static void outline(OpPassManager &pm, const Options &) {
  pm.addPass(createHoistKernelGlobalsPass());
  pm.addNestedPass<func::FuncOp>(createInlineAsyncPass());
  pm.addPass(createOutlineKernelsPass());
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
  addBackendPasses(Backend::Point::Configure, pm, options);
  pm.addNestedPass<func::FuncOp>(createGuardHostCodePass());
  pm.addPass(createPlaceBuffersPass());
  pm.addPass(createFindDestinationsPass());
}

static void expand(OpPassManager &pm, const Options &) {
  pm.nestAny().addPass(createExpandOpsPass());
}

static void prepareBundle(OpPassManager &pm, const Options &options) {
  if (!options.linkedHandlers.empty() ||
      !options.linkedHandlersWithData.empty())
    pm.addPass(createMarkLinkedHandlersPass(
        {llvm::to_vector(options.linkedHandlers),
         llvm::to_vector(options.linkedHandlersWithData)}));
  if (!options.weightsFile.empty() || !options.weightsFolder.empty())
    pm.addPass(
        createExtractWeightsPass({options.weightsFile, options.weightsFolder}));
}

static void lowerHost(OpPassManager &pm, const Options &options) {
  pm.addPass(createRalToCallsPass());
  pm.addPass(createRalToLLVMPass(
      {options.triple, options.cpu, options.features, options.barePointers,
       options.standalone, llvm::to_vector(options.levels), options.name}));
  if (options.debugInfo)
    pm.addPass(
        LLVM::createDIScopeForLLVMFuncOpPass({LLVM::DIEmissionKind::Full}));
}

static SmallVector<Phase, 0> listPhases() {
  SmallVector<Phase, 0> phases{{"tensors", beginPipeline},
                               {kOutlinePhase.str(), outline},
                               {"inject-context", injectContext},
                               {kPlacePhase.str(), placeBuffers},
                               {"expand", expand}};
  for (const Backend *backend : getBackends())
    phases.push_back({(backend->getName() + kKernelsPhaseEnding).str(),
                      [=](OpPassManager &pm, const Options &options) {
                        backend->addPasses(Backend::Point::Kernels, pm,
                                           options);
                      }});
  phases.push_back({kBundlePhase.str(), prepareBundle});
  phases.push_back({"llvm-dialect", lowerHost});
  return phases;
}

ArrayRef<Phase> disc_ral::getPhases() {
  static const SmallVector<Phase, 0> phases = listPhases();
  return phases;
}

void disc_ral::buildLowerToLLVMPipeline(OpPassManager &pm,
                                        const Options &options) {
  for (const Phase &phase : getPhases())
    phase.build(pm, options);
}

void disc_ral::registerDialect(DialectRegistry &registry) {
  registry.insert<RalDialect>();
  registerBackends(registry);
  registerBufferizationModels(registry);
}

/// Upstream's registration would keep the last value of a repeated option.
static LogicalResult
buildFromText(OpPassManager &pm, StringRef text,
              function_ref<LogicalResult(const Twine &)> fail) {
  struct Parsed : Options {
    using llvm::cl::SubCommand::OptionsMap;
  } options;
  if (failed(options.parseFromString(text)))
    return failure();
  for (llvm::cl::Option *option : llvm::make_second_range(options.OptionsMap))
    if (option->getNumOccurrences() > 1 &&
        option->getNumOccurrencesFlag() == llvm::cl::Optional &&
        option->getValueExpectedFlag() == llvm::cl::ValueRequired)
      return fail("the option '" + option->ArgStr +
                  "' is given more than once");
  buildLowerToLLVMPipeline(pm, options);
  return success();
}

static void registerByName() {
  disc_ral::registerTransformsPasses();
  disc_ral::registerConversionPasses();
  disc_ral::registerTensorPasses();
  disc_ral::registerBackendsPasses();
  disc_ral::registerCommonPasses();
  for (const Backend *backend : getBackends())
    backend->registerPasses();
  PassPipelineRegistration<LinalgToRalOptions>(
      "disc-linalg-to-ral",
      "Lowers linalg and TOSA on tensors to launches and dispatches",
      buildLinalgToRal);
  registerPassPipeline(
      "disc-lower-to-llvm",
      "Lowers host code and gpu kernels to LLVM and calls of the runtime",
      buildFromText,
      [](function_ref<void(const mlir::detail::PassOptions &)> describe) {
        describe(Options());
      });
}

void disc_ral::registerPassesAndPipelines() {
  // A pipeline can be registered only once.
  static llvm::once_flag once;
  llvm::call_once(once, registerByName);
}
