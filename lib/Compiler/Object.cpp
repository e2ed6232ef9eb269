//===- Object.cpp - From LLVM IR to an object -----------------------------===//

#include "Steps.h"

#include "disc-ral-c/module.h"
#include "disc-ral/Support/LongCode.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace mlir;
using namespace mlir::disc_ral;

LLVMErrors::LLVMErrors(llvm::LLVMContext &context) : context(context) {
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *info, void *errors) {
        llvm::raw_string_ostream stream(*static_cast<std::string *>(errors));
        llvm::DiagnosticPrinterRawOStream printer(stream);
        if (info->getSeverity() == llvm::DS_Error)
          info->print(printer);
      },
      &text);
}

LLVMErrors::~LLVMErrors() { context.setDiagnosticHandlerCallBack(nullptr); }

/// The prefix also keeps a function that is called `exp` or `memcpy` from
/// catching the calls that LLVM makes to the C library.
void disc_ral::hideDefinitions(llvm::Module &module, StringRef prefix) {
  std::string start = (prefix + ".").str();
  llvm::GlobalValue *descriptor = getDescriptor(module);
  for (llvm::GlobalValue &value : module.global_values()) {
    if (value.isDeclarationForLinker() ||
        value.getName().starts_with("llvm.") || &value == descriptor)
      continue;
    if (!value.hasInternalLinkage() || !value.getName().starts_with(start))
      value.setName(start + value.getName().str());
    value.setLinkage(llvm::GlobalValue::InternalLinkage);
    if (auto *object = dyn_cast<llvm::GlobalObject>(&value))
      object->setComdat(nullptr);
  }
}

void disc_ral::runPasses(
    llvm::Module &module, llvm::TargetMachine &machine,
    function_ref<llvm::ModulePassManager(llvm::PassBuilder &)> build) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  llvm::PassInstrumentationCallbacks callbacks;
  llvm::OptNoneInstrumentation respectOptNone(/*DebugLogging=*/false);
  respectOptNone.registerCallbacks(callbacks);
  llvm::PassBuilder builder(&machine, tuning, std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  build(builder).run(module, modules);
}

/// A kernel has masked and unmasked copies of a line, and gdb breaks only once
/// in a scope. So each block gets its own, with a label to keep it in the
/// DWARF.
static void separateCopies(llvm::Function &function) {
  llvm::DISubprogram *whole = function.getSubprogram();
  if (!whole || !function.getName().contains("_run"))
    return;
  llvm::DIBuilder builder(*function.getParent());
  for (llvm::BasicBlock &block : llvm::drop_begin(function)) {
    DenseMap<llvm::DIScope *, llvm::DILocalScope *> scopes;
    for (llvm::Instruction &instruction : block) {
      llvm::DILocation *at = instruction.getDebugLoc();
      if (!at || at->getInlinedAt() || isa<llvm::PHINode>(instruction))
        continue;
      llvm::DILocalScope *&scope = scopes[at->getScope()];
      bool isNew = !scope;
      if (isNew)
        scope = builder.createLexicalBlock(at->getScope(), at->getFile(),
                                           at->getLine(), at->getColumn());
      at = llvm::DILocation::get(function.getContext(), at->getLine(),
                                 at->getColumn(), scope);
      instruction.setDebugLoc(at);
      if (!isNew)
        continue;
      llvm::DILocalVariable *variable = builder.createAutoVariable(
          scope, "copy", at->getFile(), at->getLine(),
          builder.createBasicType("bool", 8, llvm::dwarf::DW_ATE_boolean),
          /*AlwaysPreserve=*/false, llvm::DINode::FlagArtificial);
      builder.insertDbgValueIntrinsic(
          llvm::ConstantInt::getTrue(function.getContext()), variable,
          builder.createExpression(), at, instruction.getIterator());
    }
  }
}

static FailureOr<std::string> generate(Location loc, llvm::Module &module,
                                       llvm::TargetMachine &machine,
                                       llvm::CodeGenFileType kind) {
  LLVMErrors errors(module.getContext());
  SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  llvm::legacy::PassManager passes;
  machine.Options.MCOptions.AsmVerbose =
      kind == llvm::CodeGenFileType::AssemblyFile;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, kind))
    errors.text = "the target has no such files";
  else
    passes.run(module);
  if (!errors.text.empty())
    return emitError(loc) << "LLVM cannot compile the host code: "
                          << errors.text;
  return std::string(code);
}

FailureOr<std::string> disc_ral::emitObject(Location loc, llvm::Module &module,
                                            llvm::TargetMachine &machine,
                                            const CompileOptions &options) {
  using Level = llvm::OptimizationLevel;
  const Level levels[] = {Level::O0, Level::O1, Level::O2, Level::O3};
  {
    LLVMErrors errors(module.getContext());
    runPasses(module, machine, [&](llvm::PassBuilder &builder) {
      guardAgainstLongCode(builder);
      llvm::ModulePassManager passes =
          builder.buildPerModuleDefaultPipeline(levels[options.optLevel]);
      if (options.optLevel == 0)
        passes.addPass(llvm::GlobalDCEPass());
      return passes;
    });
    if (!errors.text.empty())
      return emitError(loc)
             << "LLVM cannot optimize the host code: " << errors.text;
  }
  defineMissingHelpers(module);
  avoidBackendFaults(module, machine);
  llvm::for_each(module, separateCopies);
  machine.setOptLevel(static_cast<llvm::CodeGenOptLevel>(options.optLevel));

  StageObserver *observer = options.observer;
  if (observer && observer->wants(Stage::OptimizedLLVM) &&
      failed(observer->onOptimizedLLVM({}, module)))
    return failure();
  if (observer && observer->wants(Stage::Isa)) {
    // Generating code changes the module.
    FailureOr<std::string> text =
        generate(loc, *llvm::CloneModule(module), machine,
                 llvm::CodeGenFileType::AssemblyFile);
    if (failed(text) || failed(observer->onIsa({}, *text)))
      return failure();
  }
  return generate(loc, module, machine, llvm::CodeGenFileType::ObjectFile);
}
