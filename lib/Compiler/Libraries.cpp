//===- Libraries.cpp - Reading bitcode for a target -----------------------===//

#include "Libraries.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::disc_ral;

static std::unique_ptr<llvm::Module> parse(Location loc, StringRef path,
                                           llvm::LLVMContext &context) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) {
    emitError(loc) << "cannot read '" << path
                   << "': " << file.getError().message();
    return nullptr;
  }
  if ((*file)->getBuffer().starts_with("\177ELF") ||
      (*file)->getBuffer().starts_with("!<arch>")) {
    emitError(loc)
        << "cannot link '" << path
        << "': it is machine code; make bitcode with 'clang -O2 -flto=thin -c'";
    return nullptr;
  }
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module =
      llvm::parseIR(**file, problem, context);
  std::string reason = problem.getMessage().str();
  llvm::raw_string_ostream stream(reason);
  if (module && !llvm::verifyModule(*module, &stream))
    return module;
  if (problem.getLineNo() > 0)
    loc = FileLineColLoc::get(loc.getContext(), path, problem.getLineNo(),
                              problem.getColumnNo() + 1);
  emitError(loc) << "'" << path << "' is not valid LLVM bitcode or IR: "
                 << StringRef(reason).trim();
  return nullptr;
}

static bool isSameAbi(const llvm::Triple &a, const llvm::Triple &b) {
  auto getArch = [](const llvm::Triple &triple) {
    return triple.getArch() == llvm::Triple::thumb ? llvm::Triple::arm
                                                   : triple.getArch();
  };
  return getArch(a) == getArch(b) && a.getOS() == b.getOS() &&
         a.isX32() == b.isX32() && a.isMusl() == b.isMusl() &&
         a.isAndroid() == b.isAndroid() &&
         a.isHardFloatABI() == b.isHardFloatABI();
}

/// The features that `function` was compiled with and `machine` lacks.
static SmallVector<StringRef>
findExtraFeatures(const llvm::Function &function,
                  const llvm::TargetMachine &machine,
                  llvm::StringMap<SmallVector<StringRef>> &known) {
  StringRef cpu = function.getFnAttribute("target-cpu").getValueAsString();
  StringRef features =
      function.getFnAttribute("target-features").getValueAsString();
  auto [found, added] = known.try_emplace((cpu + " " + features).str());
  if (added) {
    std::unique_ptr<llvm::MCSubtargetInfo> own(
        machine.getTarget().createMCSubtargetInfo(machine.getTargetTriple(),
                                                  cpu, features));
    SmallVector<StringRef> have =
        getCheckedFeatures(*machine.getMCSubtargetInfo());
    for (StringRef feature : getCheckedFeatures(*own))
      if (!llvm::is_contained(have, feature) &&
          !(cpu.empty() && features.empty()))
        found->second.push_back(feature);
  }
  return found->second;
}

static bool picksInstructions(llvm::Function &function) {
  return llvm::any_of(
      llvm::instructions(function), [](llvm::Instruction &instruction) {
        auto *call = dyn_cast<llvm::CallBase>(&instruction);
        llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
        return call &&
               (call->isInlineAsm() || (callee && callee->isTargetIntrinsic()));
      });
}

/// Makes `module`'s code the bundle's target's, so that it is inlined and uses
/// all of that CPU. A function with features of its own keeps them: the library
/// calls it only where it may. So do constructors, which run before the load
/// has checked the machine.
static LogicalResult retarget(Location loc, StringRef path,
                              llvm::Module &module,
                              const llvm::TargetMachine &machine) {
  const llvm::Triple &triple = machine.getTargetTriple();
  llvm::Triple own(module.getTargetTriple().normalize());
  if (!module.getTargetTriple().empty() && !isSameAbi(own, triple))
    return emitError(loc) << "'" << path << "' was compiled for " << own.str()
                          << ", but the target is " << triple.str()
                          << "; give clang --target=" << triple.str();

  llvm::StringMap<SmallVector<StringRef>> known;
  SmallVector<StringRef> fewest;
  bool fits = false;
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    SmallVector<StringRef> extra = findExtraFeatures(function, machine, known);
    fits |= extra.empty();
    if (fewest.empty() || extra.size() < fewest.size())
      fewest = extra;
    if (extra.empty() && !picksInstructions(function) &&
        function.getSection() != ".text.startup")
      for (StringRef name : {"target-cpu", "target-features", "tune-cpu"})
        function.removeFnAttr(name);
    // What clang marks so at -O0.
    if (function.hasOptNone()) {
      function.removeFnAttr(llvm::Attribute::OptimizeNone);
      function.removeFnAttr(llvm::Attribute::NoInline);
    }
  }
  if (!fits && !fewest.empty())
    return emitError(loc)
           << "'" << path
           << "' was compiled with features that the target lacks: "
           << llvm::join(fewest, ", ");

  // By default clang compiles for an executable, which can reach others' data
  // directly; a shared library cannot.
  for (llvm::GlobalValue &value : module.global_values())
    if (value.isDeclarationForLinker() && !value.isImplicitDSOLocal())
      value.setDSOLocal(false);
  if (module.getPIELevel() != llvm::PIELevel::Default)
    module.setModuleFlag(llvm::Module::Max, "PIE Level", uint32_t(0));
  module.setTargetTriple(triple);
  module.setDataLayout(machine.createDataLayout());
  return success();
}

/// Defines kRegisterHandlers, to call each of `parts` until one fails.
static void joinRegistrations(llvm::Module &module,
                              ArrayRef<std::string> parts) {
  llvm::IRBuilder<> b(module.getContext());
  auto *type =
      llvm::FunctionType::get(b.getPtrTy(), b.getPtrTy(), /*isVarArg=*/false);
  auto *whole = llvm::Function::Create(type, llvm::GlobalValue::ExternalLinkage,
                                       kRegisterHandlers, module);
  auto addBlock = [&] {
    return llvm::BasicBlock::Create(module.getContext(), "", whole);
  };
  b.SetInsertPoint(addBlock());
  for (const std::string &name : parts) {
    llvm::Function *part = module.getFunction(name);
    part->setLinkage(llvm::GlobalValue::InternalLinkage);
    llvm::Value *error = b.CreateCall(type, part, whole->getArg(0));
    llvm::BasicBlock *failed = addBlock(), *passed = addBlock();
    b.CreateCondBr(b.CreateIsNull(error), passed, failed);
    b.SetInsertPoint(failed);
    b.CreateRet(error);
    b.SetInsertPoint(passed);
  }
  b.CreateRet(llvm::ConstantPointerNull::get(b.getPtrTy()));
}

std::unique_ptr<llvm::Module>
disc_ral::loadLibraries(Location loc, ArrayRef<std::string> paths,
                        llvm::LLVMContext &context,
                        llvm::TargetMachine &machine) {
  LLVMErrors errors(context);
  std::unique_ptr<llvm::Module> all;
  SmallVector<std::string> parts;
  for (const std::string &path : paths) {
    std::unique_ptr<llvm::Module> one = parse(loc, path, context);
    if (!one || failed(retarget(loc, path, *one, machine)))
      return nullptr;
    if (llvm::Function *part = one->getFunction(kRegisterHandlers);
        part && !part->isDeclaration())
      part->setName(parts.emplace_back(
          (kRegisterHandlers + "." + Twine(parts.size())).str()));
    if (!all) {
      all = std::move(one);
    } else if (llvm::Linker::linkModules(*all, std::move(one))) {
      emitError(loc) << "cannot link '" << path << "': " << errors.text;
      return nullptr;
    }
  }
  if (!parts.empty())
    joinRegistrations(*all, parts);
  return all;
}
