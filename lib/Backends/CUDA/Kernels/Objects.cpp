//===- Objects.cpp - From NVVM to PTX -------------------------------------===//
//
// LLVM has no other way to say that a chip lacks an instruction than to end the
// process, so its optimizer and its back end run in a child.
//
//===----------------------------------------------------------------------===//

#include "Binaries.h"
#include "disc-ral/Support/BFloat.h"
#include "disc-ral/Support/Child.h"
#include "mlir/Target/LLVM/ModuleToObject.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/FileSystem.h"

#include <list>

using namespace mlir;
using namespace mlir::disc_ral;

/// The jobs that share a child. More would save little time, and each takes
/// memory while it waits.
static constexpr size_t kBatchSize = 64;

/// The writer analyses integer expressions in time that is quadratic in their
/// depth. It does not look through a `freeze`, which costs no instruction.
static void cutLongChains(llvm::Function &function) {
  constexpr unsigned maxDepth = 128;
  DenseMap<llvm::Value *, unsigned> depths;
  for (llvm::Instruction &op : llvm::instructions(function)) {
    if (!op.getType()->isIntegerTy() ||
        !isa<llvm::BinaryOperator, llvm::SelectInst, llvm::CastInst>(op))
      continue;
    unsigned depth = 0;
    for (llvm::Value *operand : op.operand_values())
      depth = std::max(depth, depths.lookup(operand));
    if (depth < maxDepth) {
      depths[&op] = depth + 1;
      continue;
    }
    auto *cut = new llvm::FreezeInst(&op, "", std::next(op.getIterator()));
    op.replaceUsesWithIf(cut,
                         [&](llvm::Use &use) { return use.getUser() != cut; });
  }
}

/// Only kernels are looked up by name. LLVM can drop or rename the rest.
static void internalize(llvm::Module &module) {
  for (llvm::GlobalObject &object : module.global_objects()) {
    auto *function = dyn_cast<llvm::Function>(&object);
    if (!object.isDeclaration() &&
        !(function &&
          function->getCallingConv() == llvm::CallingConv::PTX_Kernel))
      object.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

/// Unless it is told otherwise, libdevice approximates the square roots inside
/// its functions, and then exceeds their documented errors.
static void askForExactRoots(llvm::Module &module) {
  llvm::Function *ask = module.getFunction("__nvvm_reflect");
  if (!ask)
    return;
  for (llvm::User *user : llvm::make_early_inc_range(ask->users())) {
    auto *call = dyn_cast<llvm::CallInst>(user);
    StringRef question;
    if (!call || call->arg_size() != 1 ||
        !llvm::getConstantStringInfo(call->getArgOperand(0), question) ||
        question != "__CUDA_PREC_SQRT")
      continue;
    call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), 1));
    call->eraseFromParent();
  }
}

/// Makes `ptx` state at least `version`, as in 81.
static void raiseVersion(std::string &ptx, unsigned version) {
  StringRef stated =
      StringRef(ptx).split("\n.version ").second.split('\n').first;
  llvm::VersionTuple has, needed(version / 10, version % 10);
  if (!has.tryParse(stated) && has < needed)
    ptx.replace(stated.data() - ptx.data(), stated.size(),
                needed.getAsString());
}

namespace {
/// Upstream's steps for one job, taken apart so that two processes share them.
class PtxWriter : LLVM::ModuleToObject {
public:
  PtxWriter(PtxJob &job, StageObserver *observer)
      : ModuleToObject(*job.module, kCudaTriple, job.target.getChip(),
                       job.target.getFeatures(), job.target.getO()),
        job(job), observer(observer),
        showsOptimized(wants(Stage::OptimizedLLVM)) {}

  /// Translates the module, and links its libraries.
  LogicalResult prepare(const CudaToolkit &toolkit);
  /// In the child: sends the optimized bitcode or nothing, and then the PTX.
  void generate(SendToParent send);
  /// Takes what `generate` sent from the front of `messages`.
  LogicalResult finish(ArrayRef<std::string> &messages, StringRef reason);

private:
  bool wants(Stage stage) const { return observer && observer->wants(stage); }
  LogicalResult link(const CudaToolkit &toolkit);
  LogicalResult showOptimized(StringRef bitcode);
  LogicalResult report(StringRef reason);

  PtxJob &job;
  StageObserver *observer;
  bool showsOptimized, isInChild = false;
  std::string errors;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code;
  llvm::TargetMachine *machine = nullptr;
};
} // namespace

LogicalResult PtxWriter::report(StringRef reason) {
  InFlightDiagnostic error =
      emitError(findBlamed(*code, reason, job.module.getLoc()))
      << "LLVM cannot compile '" << job.module.getName() << "' for " << chip;
  if (reason.starts_with("Cannot select"))
    error << ", which may lack an instruction";
  return error << ": " << reason.rtrim();
}

/// Without a toolkit, the math functions are external in the PTX.
LogicalResult PtxWriter::link(const CudaToolkit &toolkit) {
  SmallVector<Attribute> files;
  if (ArrayAttr own = job.target.getLink())
    llvm::append_range(files, own);
  bool lacksFunction = llvm::any_of(*code, [](llvm::Function &function) {
    return function.isDeclaration() && !function.isIntrinsic();
  });
  if (lacksFunction && llvm::sys::fs::exists(toolkit.libdevice))
    files.push_back(StringAttr::get(module.getContext(), toolkit.libdevice));
  SmallVector<std::unique_ptr<llvm::Module>> libraries;
  if (failed(loadBitcodeFilesFromList(context, files, libraries)))
    return failure();
  return linkFiles(*code, std::move(libraries));
}

LogicalResult PtxWriter::prepare(const CudaToolkit &toolkit) {
  // By default, LLVM prints an error and exits.
  context.setDiagnosticHandlerCallBack(
      [](const llvm::DiagnosticInfo *info, void *data) {
        if (info->getSeverity() != llvm::DS_Error)
          return;
        auto &self = *static_cast<PtxWriter *>(data);
        llvm::raw_string_ostream stream(self.errors);
        llvm::DiagnosticPrinterRawOStream printer(stream);
        info->print(printer);
        if (self.isInChild)
          llvm::reportFatalUsageError(StringRef(self.errors));
      },
      this);
  machine = getOrCreateTargetMachine().value_or(nullptr);
  if (!machine || !(code = translateToLLVMIR(context)))
    return failure();
  if (wants(Stage::InitialLLVM) &&
      failed(observer->onInitialLLVM(job.getUnit(), *code)))
    return failure();
  internalize(*code);
  if (failed(link(toolkit)))
    return errors.empty() ? failure() : report(errors);
  askForExactRoots(*code);
  return wants(Stage::LinkedLLVM) ? observer->onLinkedLLVM(job.getUnit(), *code)
                                  : success();
}

void PtxWriter::generate(SendToParent send) {
  isInChild = true;
  if (failed(optimizeModule(*code, optLevel)))
    llvm::reportFatalUsageError("its optimizer failed");
  for (llvm::Function &function : *code) {
    // From sm_90 on, there are instructions for it.
    roundIntegersToBFloatOnce(function, getChipNumber(chip) < 90 ? 24 : 64);
    cutLongChains(function);
  }
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  if (showsOptimized)
    llvm::WriteBitcodeToFile(*code, stream);
  send(bitcode);
  send(*translateModuleToISA(*code, *machine, []() -> InFlightDiagnostic {
    llvm::reportFatalUsageError("it has no printer for PTX");
  }));
}

LogicalResult PtxWriter::showOptimized(StringRef bitcode) {
  llvm::LLVMContext own;
  auto optimized =
      llvm::parseBitcodeFile({bitcode, code->getModuleIdentifier()}, own);
  return optimized ? observer->onOptimizedLLVM(job.getUnit(), **optimized)
                   : report(llvm::toString(optimized.takeError()));
}

LogicalResult PtxWriter::finish(ArrayRef<std::string> &messages,
                                StringRef reason) {
  if (showsOptimized && !messages.empty() && failed(showOptimized(messages[0])))
    return failure();
  if (messages.size() < 2)
    return report(reason);
  job.ptx = tidyDirectives(messages[1]);
  raiseVersion(job.ptx, job.minVersion);
  messages = messages.drop_front(2);
  return wants(Stage::Isa) && !job.isScheduled
             ? observer->onIsa(job.getUnit(), job.ptx)
             : success();
}

LogicalResult disc_ral::emitPtx(MutableArrayRef<PtxJob> jobs,
                                const CudaToolkit &toolkit,
                                StageObserver *observer) {
  for (; !jobs.empty();
       jobs = jobs.drop_front(std::min(kBatchSize, jobs.size()))) {
    std::list<PtxWriter> batch;
    for (PtxJob &job : jobs.take_front(kBatchSize))
      if (failed(batch.emplace_back(job, observer).prepare(toolkit)))
        return failure();
    ChildResult result = runInChild([&](SendToParent send) {
      for (PtxWriter &writer : batch)
        writer.generate(send);
    });
    ArrayRef<std::string> messages = result.messages;
    for (PtxWriter &writer : batch)
      if (failed(writer.finish(messages, result.failure.value_or(""))))
        return failure();
  }
  return success();
}
