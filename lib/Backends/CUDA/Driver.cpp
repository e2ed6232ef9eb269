//===- Driver.cpp - What the driver asks of CUDA --------------------------===//

#include "Driver.h"

#include "Target.h"
#include "Toolkit.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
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

/// The newest of `archs` up to `gpu`, or zero.
static unsigned findNewestArch(unsigned gpu, ArrayRef<StringRef> archs) {
  unsigned newest = 0;
  for (StringRef name : archs)
    if (unsigned arch = parseArch(name); arch <= gpu)
      newest = std::max(newest, arch);
  return newest;
}

static bool hasPrecompiled(ModuleOp module) {
  return llvm::any_of(*module.getBody(),
                      [](Operation &op) { return isPrecompiled(&op); });
}

LogicalResult disc_ral::adaptToCudaGpu(ModuleOp module, StringRef gpu,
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
    FailureOr<SmallVector<StringRef>> archs = toolkit.listArchs(nowhere);
    if (failed(archs))
      return failure();
    if (unsigned arch = findNewestArch(present, *archs)) {
      options.cudaArchs = {"sm_" + std::to_string(arch)};
      return success();
    }
  }

  // Precompiled kernels need no toolkit, and cannot run on the CPU.
  if (hasPrecompiled(module))
    return success();
  if (isFree) {
    if (!hasToolkit)
      emitWarning(nowhere) << "there is a GPU, but no '" << toolkit.ptxas
                           << "' to compile for it, so the CPU is used; "
                           << toolkit.getRemedy();
    options.devices = {"cpu"};
    options.cudaToolkit.clear();
  } else if (hasToolkit && !llvm::is_contained(options.devices, "cpu")) {
    return emitError(nowhere)
           << "the GPU is " << gpu << ", which is too old for '"
           << toolkit.ptxas << "'; use the CPU, or an older CUDA toolkit";
  }
  return success();
}

LogicalResult disc_ral::checkCudaOptions(ModuleOp module,
                                         const CompileOptions &options) {
  Location nowhere = UnknownLoc::get(module.getContext());
  if (options.barePointers && !hasPrecompiled(module))
    emitWarning(
        nowhere,
        "bare pointers are for precompiled kernels, and the module has none");
  if (options.tf32 && !llvm::is_contained(options.devices, "cuda"))
    emitWarning(nowhere, "TF32 is for cuda, which is not among the devices");
  if (!options.observer ||
      options.observer->getDemand(Stage::Sass) !=
          StageObserver::Demand::Required ||
      llvm::any_of(module.getOps<gpu::GPUModuleOp>(), isForCuda))
    return success();
  return emitError(nowhere)
         << "the stage 'sass' is of kernels that are compiled for CUDA, but "
         << (hasPrecompiled(module) ? "the module's are precompiled"
             : llvm::is_contained(options.devices, "cuda")
                 ? "the module launches none"
                 : "cuda is not among the devices");
}

void disc_ral::addCudaDependencies(ModuleOp module,
                                   const CompileOptions &options,
                                   std::vector<std::string> &dependencies) {
  auto kernels =
      llvm::filter_to_vector(module.getOps<gpu::GPUModuleOp>(), isForCuda);
  if (kernels.empty())
    return;
  CudaToolkit toolkit = CudaToolkit::locate(options.cudaToolkit);
  llvm::append_values(dependencies, toolkit.ptxas, toolkit.libdevice);
  for (gpu::GPUModuleOp own : kernels)
    own->getAttrDictionary().walk([&](NVVM::NVVMTargetAttr target) {
      if (ArrayAttr files = target.getLink())
        for (Attribute file : files)
          if (auto path = dyn_cast<StringAttr>(file))
            dependencies.push_back(path.str());
    });
}
