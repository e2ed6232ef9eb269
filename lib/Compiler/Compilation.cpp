//===- Compilation.cpp - One run of the compiler --------------------------===//

#include "Compilation.h"

#include "InstalledLibraries.h"
#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Backends/Passes.h"
#include "disc-ral/Compiler/Lowered.h"
#include "disc-ral/Conversion/EmbedBlobs.h"
#include "disc-ral/Dialect/Ral/IR/DeviceTarget.h"
#include "disc-ral/Dialect/Ral/IR/Names.h"
#include "disc-ral/Support/Limits.h"
#include "disc-ral/Support/Programs.h"
#include "disc-ral/Support/Symbols.h"
#include "disc-ral/Support/Verify.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Where no target is named, that of a module from the middle of the pipeline
/// stands, so LLVM must compile for it too.
static CompileOptions adoptTarget(ModuleOp module, CompileOptions options) {
  HostTarget &target = options.target;
  if (!target.triple.empty() || !target.cpu.empty() || !target.features.empty())
    return options;
  for (Operation &op : *module.getBody()) {
    if (DeviceAttr device = getDevice(&op); namesHostTarget(device)) {
      target = resolveHostTarget(device);
      break;
    }
  }
  return options;
}

Compilation::Compilation(ModuleOp module, const CompileOptions &given)
    : module(module), options(adoptTarget(module, given)),
      nowhere(UnknownLoc::get(module.getContext())),
      prefix(toIdentifier(options.name)) {
#define DISC_RAL_PIPELINE_OPTION(NAME, FIELD, ...)                             \
  pipeline.FIELD = options.FIELD;
#define DISC_RAL_TARGET_OPTION(NAME, FIELD, ...)                               \
  pipeline.FIELD = options.target.FIELD;
#include "disc-ral/Options.def"
  pipeline.name = prefix;
  pipeline.installedLibraries = findInstalledLibraries(
      module.getContext(), llvm::is_contained(options.devices, "cuda"),
      dependencies);
  pipeline.observer = options.observer;
}

void Compilation::announce(StringRef step) const {
  if (options.onStep)
    options.onStep(step);
}

LogicalResult Compilation::run(const Phase &phase) {
  announce(phase.name);
  PassManager pm(module.getContext());
  phase.build(pm, pipeline);
  pm.enableVerifier(false);
  if ((options.configurePasses && failed(options.configurePasses(pm))) ||
      failed(pm.run(module)))
    return failure();
  if (failed(verifyInLinearTime(module)))
    return emitError(nowhere)
           << "the phase '" << phase.name << "' has made IR that is not valid";
  StageObserver *observer = options.observer;
  return observer && observer->wants(Stage::Mlir)
             ? observer->onMlir(phase.name, module)
             : success();
}

/// A dump is in another folder than the source, so it holds the blobs itself.
static LogicalResult showInput(StageObserver &observer, ModuleOp module) {
  if (getBlobFiles(module).empty())
    return observer.onMlir("input", module);
  OwningOpRef<ModuleOp> copy = module.clone();
  return failed(embedBlobs(*copy)) ? failure()
                                   : observer.onMlir("input", *copy);
}

LogicalResult Compilation::outline() {
  if (options.name.empty() || StringRef(options.name).contains('/'))
    return emitError(nowhere) << "the bundle's name '" << options.name
                              << "' cannot be a file's name";
  if (options.optLevel > 3)
    return emitError(nowhere) << "the optimization level " << options.optLevel
                              << " is not one of 0 to 3";
  if (failed(checkLimits(module)))
    return failure();
  if (isLowered(module) &&
      failed(lowered.emplace().read(module, options, prefix, llvmContext)))
    return failure();
  machine = lowered ? std::move(lowered->machine)
                    : resolveHostTarget(nullptr, options.target,
                                        !options.levels.empty())
                          .createMachine(nowhere);
  if (!machine)
    return failure();
  if (!options.embedWeights && machine->getTargetTriple().isLittleEndian() &&
      llvm::endianness::native == llvm::endianness::little)
    pipeline.weightsFile = getWeightsName(options.name);
  if (!options.libraries.empty()) {
    std::unique_ptr<llvm::Module> library =
        loadLibraries(nowhere, options.libraries, llvmContext, *machine);
    if (!library)
      return failure();
    linked.emplace(std::move(library), *machine);
    llvm::append_range(dependencies, options.libraries);
  }
  llvm::append_range(dependencies, getBlobFiles(module));

  StageObserver *observer = options.observer;
  if (observer && observer->wants(Stage::Mlir) &&
      failed(showInput(*observer, module)))
    return failure();
  if (lowered)
    return success();
  for (StringRef done; done != kOutlinePhase;
       done = phasesLeft.consume_front().name)
    if (failed(run(phasesLeft.front())))
      return failure();
  return sites.collect(module, options);
}

static SmallVector<std::string> getValueNames(func::FuncOp entry,
                                              FunctionType signature) {
  auto names = entry->getAttrOfType<ArrayAttr>(kNamesAttr);
  SmallVector<std::string> all;
  auto add = [&](StringAttr name) { all.push_back(name ? name.str() : ""); };
  for (unsigned index : llvm::seq(signature.getNumInputs()))
    add(getInputName(names, index));
  for (unsigned index : llvm::seq(signature.getNumResults()))
    add(getResultName(names, index));
  return all;
}

/// The lowered module no longer says what its entries are.
LogicalResult Compilation::readEntries() {
  DenseMap<StringAttr, size_t> indices;
  for (auto function : module.getOps<func::FuncOp>()) {
    EntryAttr entry = getEntry(function);
    if (!entry || !entry.getSignature())
      continue;
    StringAttr name = entry.getName();
    auto [found, added] = indices.try_emplace(name, entries.size());
    if (added)
      entries.push_back({name.str(),
                         entry.getSignature(),
                         function.getLoc(),
                         {},
                         getValueNames(function, entry.getSignature())});
    if (DenseI32ArrayAttr access = entry.getAccess()) {
      entries[found->second].access.resize(access.size());
      for (auto [all, bits] :
           llvm::zip(entries[found->second].access, access.asArrayRef()))
        all |= bits;
    }
    if (options.observer)
      options.observer->onEntry({name.str(),
                                 function.getLoc(),
                                 getDevice(function).getName(),
                                 {},
                                 prefix + "." + function.getName().str()});
  }
  if (entries.empty())
    return emitError(module.getLoc(),
                     "the module has no entry: a public func.func with a body");
  return success();
}

/// A back end that makes binaries reports their kernels itself.
void Compilation::reportHostKernels(StringRef device) {
  for (auto kernel : module.getOps<KernelOp>()) {
    if (!kernel.getRuns() || !reported.insert(kernel).second)
      continue;
    CodeReport report{
        kernel.getSourceName().str(),
        kernel.getLoc(),
        device,
        {},
        prefix + "." +
            cast<FlatSymbolRefAttr>((*kernel.getRuns())[0]).getValue().str()};
    if (DictionaryAttr figures = kernel.getFiguresAttr())
      for (NamedAttribute figure : figures)
        if (auto number = dyn_cast<IntegerAttr>(figure.getValue()))
          report.figures[figure.getName()] = number.getInt();
    options.observer->onKernel(report);
  }
}

LogicalResult Compilation::askBackends() {
  for (const Backend *backend : getBackends()) {
    if (failed(backend->checkOptions(module, options)))
      return failure();
    backend->addDependencies(module, options, dependencies);
  }
  return success();
}

void Compilation::takeLowered() {
  if (linked)
    linked->findDirectCalls(module.getContext(), lowered->countCalls());
  lowered->setImportFlags([&](StringRef name) {
    return linked ? linked->getImportFlags(name) : 0;
  });
  if (options.observer)
    for (const CodeReport &report : lowered->reports)
      options.observer->onEntry(report);
  code = std::move(lowered->code);
  entries = std::move(lowered->entries);
  weights = std::move(lowered->weights);
}

LogicalResult Compilation::lower() {
  for (const Phase &phase : phasesLeft) {
    if (phase.name == kBundlePhase && linked)
      linked->findDirectCalls(module, pipeline);
    StringRef device = phase.name;
    mayBeInKernel = device.consume_back(kKernelsPhaseEnding);
    if (failed(run(phase)) ||
        (phase.name == kPlacePhase &&
         (failed(readEntries()) || failed(askBackends()))))
      return failure();
    if (mayBeInKernel && options.observer)
      reportHostKernels(device);
    if (phase.name == kBundlePhase)
      weights = WeightsFile::read(module);
  }
  return success();
}

LogicalResult Compilation::translate() {
  announce("LLVM");
  if (!code)
    code = translateModuleToLLVMIR(module, llvmContext, prefix);
  StageObserver *observer = options.observer;
  if (!code || (observer && observer->wants(Stage::InitialLLVM) &&
                failed(observer->onInitialLLVM({}, *code))))
    return failure();
  defineCallFunction(*code);
  hideDefinitions(*code, prefix);
  if (linked && failed(linked->linkInto(nowhere, *code, prefix)))
    return failure();
  return observer && observer->wants(Stage::LinkedLLVM)
             ? observer->onLinkedLLVM({}, *code)
             : success();
}

LogicalResult Compilation::generate() {
  ScopedDiagnosticHandler blame(
      module.getContext(), [&](Diagnostic &diagnostic) {
        const Site *site = sites.findAt(diagnostic.getLocation());
        if (!site || diagnostic.getSeverity() != DiagnosticSeverity::Error ||
            hasBlamed)
          return failure();
        hasBlamed = true;
        if (!site->path.empty())
          diagnostic.attachNote(site->loc)
              << "in " << site->description << ", whose reproducer is "
              << site->path;
        else if (StringRef(site->description).starts_with("kernel"))
          diagnostic.attachNote(site->loc) << "in " << site->description;
        return failure();
      });
  if (lowered)
    takeLowered();
  else if (failed(lower()))
    return failure();
  if (failed(translate()))
    return failure();
  mayBeInKernel = true;
  FailureOr<std::string> made =
      emitObject(module.getLoc(), *code, *machine, options);
  if (succeeded(made))
    object = std::move(*made);
  return made;
}

LogicalResult Compilation::write(StringRef folder) {
  announce("writing the bundle");
  FailureOr<SystemLinker> linker =
      SystemLinker::find(nowhere, machine->getTargetTriple());
  if (failed(linker))
    return failure();
  dependencies.push_back(linker->path);
  if (auto ld = llvm::sys::findProgramByName("ld"); ld && !linker->isLld)
    dependencies.push_back(*ld);
  std::string header =
      emitHeader(prefix, entries, *machine,
                 weights.empty() ? "" : getWeightsName(options.name));
  return writeBundle(nowhere, options.name, folder, header, object, weights,
                     [&](StringRef input, StringRef output) {
                       return linker->link(nowhere, *code, input, output);
                     });
}
