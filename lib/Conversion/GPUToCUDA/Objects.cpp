//===- Objects.cpp - From NVVM to PTX -------------------------------------===//

#include "GPUToCUDA.h"
#include "disc-ral/Support/HostTarget.h"
#include "mlir/Dialect/GPU/IR/CompilationInterfaces.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FileSystem.h"

#include <mutex>

using namespace mlir;
using namespace mlir::disc_ral;

/// Null if LLVM lacks the target.
static std::unique_ptr<llvm::MCSubtargetInfo> getTargetInfo() {
  initializeLLVMTargets();
  std::string error;
  llvm::Triple triple("nvptx64-nvidia-cuda");
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      target ? target->createMCSubtargetInfo(triple, "", "") : nullptr);
}

FailureOr<std::string> disc_ral::findNewestPtx(Location loc,
                                               const CudaToolkit &toolkit,
                                               StringRef arch) {
  if (failed(toolkit.check(loc)))
    return failure();
  FailureOr<std::string> listed = runProgram(
      loc, {toolkit.ptxas, "--list-version"}, "list its PTX versions");
  if (failed(listed))
    return failure();
  std::unique_ptr<llvm::MCSubtargetInfo> info = getTargetInfo();
  unsigned newest = 0;
  for (StringRef line : llvm::split(*listed, '\n')) {
    unsigned version = 0;
    auto [major, minor] = line.trim().split('.');
    std::string digits = (major + minor).str();
    if (!StringRef(digits).getAsInteger(10, version) &&
        llvm::any_of(info->getAllProcessorFeatures(), [&](auto &feature) {
          return feature.Key == "ptx" + digits;
        }))
      newest = std::max(newest, version);
  }

  // LLVM aborts on a chip that is newer than the PTX version.
  FailureOr<std::string> help =
      runProgram(loc, {toolkit.ptxas, "--help"}, "list its architectures");
  if (failed(help))
    return failure();
  if (newest == 0 || !StringRef(*help).contains(("'" + arch + "'").str()))
    return emitError(loc) << "'" << toolkit.ptxas << "' reads PTX up to "
                          << newest / 10 << "." << newest % 10
                          << ", and does not have " << arch;
  return "+ptx" + std::to_string(newest);
}

LogicalResult disc_ral::checkCudaArch(Location loc, StringRef arch) {
  std::unique_ptr<llvm::MCSubtargetInfo> info = getTargetInfo();
  if (!info)
    return emitError(loc, "this LLVM was built without its NVPTX target");
  if (info->isCPUStringValid(arch))
    return success();
  auto known =
      llvm::map_to_vector(info->getAllProcessorDescriptions(),
                          [](auto &row) { return StringRef(row.Key); });
  return emitError(loc) << "unknown CUDA architecture '" << arch << "'"
                        << suggest(arch, known);
}

/// The backend analyses integer expressions in time that is quadratic in their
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

/// Runs `action`, and returns the reason if LLVM gives up in it. LLVM has no
/// other way to say that a chip lacks an instruction than to end the process.
static std::optional<std::string> catchFatalError(function_ref<void()> action) {
  // Both handlers are the process's.
  static std::mutex mutex;
  std::lock_guard<std::mutex> lock(mutex);
  std::string reason = "it crashed";
  llvm::ScopedFatalErrorHandler handler(
      [](void *reason, const char *text, bool) {
        if (auto *recovery = llvm::CrashRecoveryContext::GetCurrent()) {
          *static_cast<std::string *>(reason) = text;
          recovery->HandleExit(1);
        }
      },
      &reason);
  llvm::CrashRecoveryContext::Enable();
  bool finished = llvm::CrashRecoveryContext().RunSafely(action);
  llvm::CrashRecoveryContext::Disable();
  return finished ? std::nullopt : std::optional(reason);
}

/// Upstream insists on a libdevice. Without a toolkit, an empty one lets it
/// reach the PTX, in which the math functions are then external.
static LogicalResult makeEmptyToolkit(Location loc, TemporaryFolder &folder) {
  if (failed(folder.create(loc)))
    return failure();
  std::ignore = llvm::sys::fs::create_directories(folder / "nvvm/libdevice");
  return writeFile(loc, folder / "nvvm/libdevice/libdevice.10.bc",
                   "target triple = \"nvptx64-nvidia-gpulibs\"\n");
}

LogicalResult disc_ral::emitPtx(PtxJob &job, const CudaToolkit &toolkit,
                                StageObserver *observer) {
  gpu::GPUModuleOp module = job.module;
  NVVM::NVVMTargetAttr target = job.target;
  StringRef arch = target.getChip();
  TemporaryFolder empty;
  bool hasLibrary = llvm::sys::fs::exists(toolkit.libdevice);
  if (!hasLibrary && failed(makeEmptyToolkit(module.getLoc(), empty)))
    return failure();

  bool shown = true;
  auto show = [&](Stage stage, auto callback) {
    return [&, stage, callback](llvm::Module &code) {
      if (stage == Stage::OptimizedLLVM)
        llvm::for_each(code, cutLongChains);
      if (shown && observer && observer->wants(stage))
        shown = succeeded((observer->*callback)(job.getUnit(), code));
      if (stage == Stage::InitialLLVM)
        internalize(code);
    };
  };
  auto initial = show(Stage::InitialLLVM, &StageObserver::onInitialLLVM);
  auto linked = show(Stage::LinkedLLVM, &StageObserver::onLinkedLLVM);
  auto optimized = show(Stage::OptimizedLLVM, &StageObserver::onOptimizedLLVM);
  gpu::TargetOptions options(hasLibrary ? toolkit.root : empty / "", {}, {}, {},
                             gpu::CompilationTarget::Assembly, {}, initial,
                             linked, optimized);
  std::optional<SmallVector<char, 0>> text;
  auto serialize = [&] {
    text = cast<gpu::TargetAttrInterface>(target).serializeToObject(module,
                                                                    options);
  };
  // A PTX version is asked for only where an instruction may be missing.
  if (target.getFeatures().empty())
    serialize();
  else if (std::optional<std::string> reason = catchFatalError(serialize))
    return emitError(module.getLoc())
           << "LLVM cannot compile '" << module.getName() << "' for " << arch
           << ", which may lack an instruction: " << *reason;
  if (!text || !shown)
    return failure();
  job.ptx = StringRef(text->data(), text->size()).rtrim('\0');
  return observer && observer->wants(Stage::Isa)
             ? observer->onIsa(job.getUnit(), job.ptx)
             : success();
}
