//===- Compilation.cpp - One run of the compiler --------------------------===//

#include "Compilation.h"

#include "InstalledLibraries.h"
#include "disc-ral/Backends/CUDA/Passes.h"
#include "disc-ral/Support/Limits.h"
#include "disc-ral/Support/Programs.h"
#include "disc-ral/Support/Symbols.h"
#include "disc-ral/Support/Verify.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace mlir::disc_ral;

Compilation::Compilation(ModuleOp module, const CompileOptions &options)
    : module(module), options(options),
      nowhere(UnknownLoc::get(module.getContext())),
      prefix(toIdentifier(options.name)) {
  pipeline.devices = options.devices;
  pipeline.cudaArchs = options.cudaArchs;
  pipeline.cudaToolkit = options.cudaToolkit;
  pipeline.triple = options.target.triple;
  pipeline.cpu = options.target.cpu;
  pipeline.features = options.target.features;
  pipeline.levels = options.levels;
  pipeline.vendorLibraries = options.vendorLibraries;
  pipeline.installedLibraries = findInstalledLibraries();
  pipeline.checked = options.checked;
  pipeline.barePointers = options.barePointers;
  pipeline.optLevel = options.optLevel;
  pipeline.debugInfo = options.debugInfo;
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

LogicalResult Compilation::outline() {
  if (options.name.empty() || StringRef(options.name).contains('/'))
    return emitError(nowhere) << "the bundle's name '" << options.name
                              << "' cannot be a file's name";
  if (options.optLevel > 3)
    return emitError(nowhere) << "the optimization level " << options.optLevel
                              << " is not one of 0 to 3";
  if (failed(checkLimits(module)))
    return failure();
  machine = HostTarget{pipeline.getTriple(), pipeline.cpu, pipeline.features}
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

  StageObserver *observer = options.observer;
  if (observer && observer->wants(Stage::Mlir) &&
      failed(observer->onMlir("input", module)))
    return failure();
  for (StringRef done; done != kOutlinePhase;
       done = phasesLeft.consume_front().name)
    if (failed(run(phasesLeft.front())))
      return failure();
  return sites.collect(module, options);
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
      entries.push_back(
          {name.str(), entry.getSignature(), function.getLoc(), {}});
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

LogicalResult Compilation::prepareCuda() {
  auto kernels = llvm::filter_to_vector(
      module.getOps<gpu::GPUModuleOp>(),
      [](Operation *op) { return getKernelBackend(op) == &getCudaBackend(); });
  bool hasPrecompiled = llvm::any_of(
      *module.getBody(), [](Operation &op) { return isPrecompiled(&op); });
  if (options.barePointers && !hasPrecompiled)
    emitWarning(
        nowhere,
        "bare pointers are for precompiled kernels, and the module has none");
  if (kernels.empty() && options.observer &&
      options.observer->getDemand(Stage::Sass) ==
          StageObserver::Demand::Required)
    return emitError(nowhere)
           << "the stage 'sass' is of kernels that are compiled for CUDA, but "
           << (hasPrecompiled ? "the module's are precompiled"
               : llvm::is_contained(options.devices, "cuda")
                   ? "the module launches none"
                   : "cuda is not among the devices");
  if (kernels.empty())
    return success();
  CudaToolkit toolkit = CudaToolkit::locate(options.cudaToolkit);
  llvm::append_values(dependencies, toolkit.ptxas, toolkit.libdevice);
  for (gpu::GPUModuleOp own : kernels)
    own->getAttrDictionary().walk([&](NVVM::NVVMTargetAttr target) {
      if (ArrayAttr files = target.getLink())
        for (Attribute file : files)
          if (auto path = dyn_cast<StringAttr>(file))
            dependencies.push_back(path.str());
    });

  if (options.optLevel >= 2)
    return success();
  MLIRContext *context = module.getContext();
  context->loadDialect<NVVM::NVVMDialect>();
  for (gpu::GPUModuleOp own : kernels) {
    SmallVector<Attribute> targets;
    for (Attribute attr :
         own.getTargets().value_or(ArrayAttr::get(context, {})))
      if (isa<NVVM::NVVMTargetAttr>(attr))
        targets.push_back(attr);
    if (targets.empty())
      targets.push_back(NVVM::NVVMTargetAttr::get(context));
    auto first = cast<NVVM::NVVMTargetAttr>(targets[0]);
    targets[0] = NVVM::NVVMTargetAttr::get(
        context, options.optLevel, first.getTriple(), first.getChip(),
        first.getFeatures(), first.getFlags(), first.getLink());
    own.setTargetsAttr(ArrayAttr::get(context, targets));
  }
  return success();
}

LogicalResult Compilation::lower() {
  for (const Phase &phase : phasesLeft) {
    if (phase.name == "cuda-kernels" && failed(prepareCuda()))
      return failure();
    if (phase.name == kBundlePhase && linked)
      linked->findDirectCalls(module, pipeline);
    StringRef device = phase.name;
    mayBeInKernel = device.consume_back(kKernelsPhaseEnding);
    if (failed(run(phase)) ||
        (phase.name == kPlacePhase && failed(readEntries())))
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
  code = translateModuleToLLVMIR(module, llvmContext, prefix);
  StageObserver *observer = options.observer;
  if (!code || (observer && observer->wants(Stage::InitialLLVM) &&
                failed(observer->onInitialLLVM({}, *code))))
    return failure();
  defineCallFunction(*code);
  hideDefinitions(*code, prefix);
  if (linked && failed(linked->linkInto(nowhere, *code, prefix)))
    return failure();
  code->getNamedGlobal(DISC_RAL_MODULE_SYMBOL)
      ->setName(prefix + "_" DISC_RAL_MODULE_SYMBOL);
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
  if (failed(lower()) || failed(translate()))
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
  if (llvm::ErrorOr<std::string> ld = llvm::sys::findProgramByName("ld"))
    dependencies.push_back(*ld);
  std::string header =
      emitHeader(prefix, entries, *machine,
                 weights.empty() ? "" : getWeightsName(options.name));
  return writeBundle(nowhere, options.name, folder, header, object, weights,
                     [&](StringRef input, StringRef output) {
                       return linker->link(nowhere, *code, input, output);
                     });
}
