//===- Compiler.cpp - From a module to a bundle ---------------------------===//

#include "disc-ral/Compiler/Compiler.h"

#include "Stages.h"
#include "disc-ral/Conversion/Passes.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Pipelines/Pipelines.h"
#include "disc-ral/Support/Programs.h"
#include "disc-ral/Support/Symbols.h"
#include "mlir/IR/Verifier.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
/// What the bundle needs to know, and the lowered module no longer says.
struct Facts {
  SmallVector<std::pair<std::string, FunctionType>> entries;
  bool compilesForCuda = false;
  bool hasPrecompiled = false;
};

/// Reads the facts just before the first kernels are compiled.
struct FactFinder : PassInstrumentation {
  explicit FactFinder(Facts &facts) : facts(facts) {}

  void runBeforePass(Pass *pass, Operation *root) override {
    if (pass->getArgument() != "disc-gpu-to-cpu")
      return;
    DenseSet<Attribute> seen;
    for (Operation &op : *cast<ModuleOp>(root).getBody()) {
      auto name = op.getAttrOfType<StringAttr>(kEntryAttr);
      auto type = op.getAttrOfType<TypeAttr>(kSignatureAttr);
      if (name && type && seen.insert(name).second)
        facts.entries.emplace_back(name.str(),
                                   cast<FunctionType>(type.getValue()));
      facts.hasPrecompiled |= isPrecompiled(&op);
      facts.compilesForCuda |=
          isa<gpu::GPUModuleOp>(op) && getAssignedDevice(&op) == kCudaDevice;
    }
  }

  Facts &facts;
};
} // namespace

void disc_ral::registerCompilerDialects(DialectRegistry &registry) {
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerDialect(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

static LogicalResult lower(ModuleOp module, const CompileOptions &options,
                           Facts &facts) {
  LowerToLLVMPipelineOptions pipeline;
  pipeline.devices = options.devices;
  pipeline.cudaArchs = options.cudaArchs;
  pipeline.cudaToolkit = options.cudaToolkit;
  pipeline.triple = options.target.triple;
  pipeline.cpu = options.target.cpu;
  pipeline.features = options.target.features;
  pipeline.levels = options.levels;
  pipeline.checked = options.checked;
  pipeline.barePointers = options.barePointers;

  PassManager pm(module.getContext());
  buildLowerToLLVMPipeline(pm, pipeline);
  pm.addInstrumentation(std::make_unique<FactFinder>(facts));
  // Upstream's check of launches is quadratic, so verify only at the end.
  pm.enableVerifier(false);
  return success(succeeded(pm.run(module)) && succeeded(verify(module)));
}

LogicalResult disc_ral::compileBundle(ModuleOp module,
                                      const CompileOptions &options,
                                      StringRef folder,
                                      std::vector<std::string> *dependencies) {
  Location nowhere = UnknownLoc::get(module.getContext());
  if (options.name.empty() || StringRef(options.name).contains('/'))
    return emitError(nowhere) << "the bundle's name '" << options.name
                              << "' cannot be a file's name";
  std::unique_ptr<llvm::TargetMachine> machine =
      options.target.createMachine(nowhere);
  Facts facts;
  if (!machine || failed(lower(module, options, facts)))
    return failure();
  if (facts.entries.empty())
    return emitError(module.getLoc(),
                     "the module has no entry: a public func.func with a body");
  if (options.barePointers && !facts.hasPrecompiled)
    emitWarning(nowhere, "bare pointers are for precompiled kernels, and the "
                         "module has none");

  std::vector<std::string> used;
  if (facts.compilesForCuda)
    if (FailureOr<CudaToolkit> toolkit =
            CudaToolkit::find(nowhere, options.cudaToolkit);
        succeeded(toolkit))
      used = {toolkit->ptxas, toolkit->libdevice};

  std::string prefix = toIdentifier(options.name);
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> translated =
      translateModuleToLLVMIR(module, context, prefix);
  if (!translated)
    return failure();
  FailureOr<std::string> object =
      emitObject(module.getLoc(), *translated, prefix, *machine);
  if (failed(object) ||
      failed(writeBundle(nowhere, options, machine->getTargetTriple(), folder,
                         emitHeader(prefix, facts.entries), *object, used)))
    return failure();
  if (dependencies)
    llvm::append_range(*dependencies, used);
  return success();
}
