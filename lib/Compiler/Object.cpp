//===- Object.cpp - From LLVM IR to an object file ------------------------===//

#include "Stages.h"
#include "disc-ral-c/module.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Passes/PassBuilder.h"

using namespace mlir;

/// The prefix also keeps a function that is called `exp` or `memcpy` from
/// catching the calls that LLVM makes to the C library.
static void exportOnlyDescriptor(llvm::Module &module, StringRef prefix) {
  llvm::GlobalObject *descriptor =
      module.getNamedGlobal(DISC_RAL_MODULE_SYMBOL);
  for (llvm::GlobalObject &object : module.global_objects()) {
    if (object.isDeclaration() || object.getName().starts_with("llvm.") ||
        &object == descriptor)
      continue;
    object.setName(prefix + "." + object.getName().str());
    object.setLinkage(llvm::GlobalValue::InternalLinkage);
    object.setComdat(nullptr);
  }
  descriptor->setName(prefix + "_" DISC_RAL_MODULE_SYMBOL);
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  llvm::PassBuilder builder(&machine, tuning);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3)
      .run(module, modules);
}

FailureOr<std::string> disc_ral::emitObject(Location loc, llvm::Module &module,
                                            StringRef prefix,
                                            llvm::TargetMachine &machine) {
  // By default, LLVM prints an error and exits.
  std::string errors;
  module.getContext().setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *info, void *errors) {
        llvm::raw_string_ostream stream(*static_cast<std::string *>(errors));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        if (info->getSeverity() == llvm::DS_Error)
          info->print(printer);
      },
      &errors);

  defineCallFunction(module);
  exportOnlyDescriptor(module, prefix);
  optimize(module, machine);
  defineMissingHelpers(module);

  SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr,
                                  llvm::CodeGenFileType::ObjectFile))
    errors = "the target has no object files";
  else
    passes.run(module);
  module.getContext().setDiagnosticHandlerCallBack(nullptr);
  if (!errors.empty())
    return emitError(loc) << "LLVM cannot compile the host code: " << errors;
  return std::string(object);
}
