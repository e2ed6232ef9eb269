//===- PresentGpu.cpp - Compiles for the GPU that will run the code -------===//

#include "disc-ral/Compiler/PresentGpu.h"

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/Programs.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// 90 for "sm_90" followed by `suffix`, and otherwise zero.
static unsigned parseArch(StringRef name, StringRef suffix = "") {
  unsigned number = 0;
  return name.consume_front("sm_") && name.consume_back(suffix) &&
                 !name.getAsInteger(10, number)
             ? number
             : 0;
}

/// A chip that the module names for instructions which `gpu` alone, or its
/// family, has.
static StringRef findSpecificChip(ModuleOp module, unsigned gpu) {
  for (auto kernels : module.getOps<gpu::GPUModuleOp>()) {
    ArrayAttr targets = kernels.getTargetsAttr();
    if (!targets)
      continue;
    for (Attribute attr : targets) {
      auto target = dyn_cast<NVVM::NVVMTargetAttr>(attr);
      StringRef chip = target ? target.getChip() : "";
      unsigned family = parseArch(chip, "f");
      if (parseArch(chip, "a") == gpu ||
          (family && family <= gpu && family / 10 == gpu / 10))
        return chip;
    }
  }
  return "";
}

/// The newest architecture up to `gpu` that LLVM has and `ptxasHelp` lists.
static unsigned findNewestArch(unsigned gpu, StringRef ptxasHelp) {
  initializeLLVMTargets();
  llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string unused;
  const llvm::Target *nvptx =
      llvm::TargetRegistry::lookupTarget(triple, unused);
  if (!nvptx)
    return 0;
  std::unique_ptr<llvm::MCSubtargetInfo> chips(
      nvptx->createMCSubtargetInfo(triple, "", ""));
  unsigned newest = 0;
  for (const auto &chip : chips->getAllProcessorDescriptions())
    if (unsigned arch = parseArch(chip.Key);
        arch <= gpu && ptxasHelp.contains("'" + std::string(chip.Key) + "'"))
      newest = std::max(newest, arch);
  return newest;
}

LogicalResult disc_ral::adaptToGpu(ModuleOp module, StringRef gpu,
                                   CompileOptions &options,
                                   std::vector<std::string> &dependencies) {
  Location nowhere = UnknownLoc::get(module.getContext());
  unsigned present = parseArch(gpu);
  if (!present)
    return emitError(nowhere)
           << "the GPU '" << gpu << "' is not an architecture such as sm_86";
  bool isFree = options.devices.empty();
  if (!isFree && !llvm::is_contained(options.devices, "cuda"))
    return success();
  if (isFree)
    options.devices = {"cuda"};
  if (!options.cudaArchs.empty())
    return success();
  if (StringRef chip = findSpecificChip(module, present); !chip.empty()) {
    options.cudaArchs = {chip.str()};
    return success();
  }

  CudaToolkit toolkit = CudaToolkit::locate(options.cudaToolkit);
  dependencies.push_back(toolkit.ptxas);
  bool hasToolkit = llvm::sys::fs::exists(toolkit.ptxas);
  if (hasToolkit) {
    FailureOr<std::string> help = runProgram(nowhere, {toolkit.ptxas, "--help"},
                                             "list its architectures");
    if (failed(help))
      return failure();
    if (unsigned arch = findNewestArch(present, *help)) {
      options.cudaArchs = {"sm_" + std::to_string(arch)};
      return success();
    }
  }

  // Precompiled kernels need no toolkit, and cannot run on the CPU.
  if (llvm::any_of(*module.getBody(),
                   [](Operation &op) { return isPrecompiled(&op); }))
    return success();
  if (isFree) {
    if (!hasToolkit)
      emitWarning(nowhere) << "there is a GPU, but no '" << toolkit.ptxas
                           << "' to compile for it, so the CPU is used";
    options.devices = {"cpu"};
    options.cudaToolkit.clear();
  } else if (hasToolkit && !llvm::is_contained(options.devices, "cpu")) {
    return emitError(nowhere)
           << "the GPU is " << gpu << ", which is too old for '"
           << toolkit.ptxas << "'; use the CPU, or an older CUDA toolkit";
  }
  return success();
}
