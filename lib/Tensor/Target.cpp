//===- Target.cpp - What tensor ops are lowered for -----------------------===//

#include "Target.h"

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/HostTarget.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace mlir;
using namespace mlir::disc_ral;

/// Whether the library's handlers are where the runtime beside us will look.
static bool isInstalled(StringRef library) {
  Dl_info self;
  void *here = reinterpret_cast<void *>(&isInstalled);
  std::string own = llvm::sys::fs::getMainExecutable("", here);
  if (dladdr(here, &self) && StringRef(self.dli_fname).ends_with(".so"))
    own = self.dli_fname;
  return llvm::sys::fs::exists(llvm::sys::path::parent_path(own) +
                               "/../lib/libdisc_ral_" + library + ".so");
}

static bool has(const llvm::TargetMachine &machine, StringRef x86Feature) {
  return machine.getTargetTriple().isX86() &&
         machine.getMCSubtargetInfo()->checkFeatures(x86Feature);
}

/// Six rows of as many vectors as the registers have room for.
static Target::Tile chooseTile(const llvm::TargetMachine &machine) {
  if (has(machine, "+avx512f"))
    return {32, 2, 6};
  if (has(machine, "+avx") || machine.getTargetTriple().isAArch64())
    return {16, 1, 6};
  return {8, 1, 6};
}

FailureOr<Target> Target::find(Location loc,
                               const LinalgToRalPassOptions &options) {
  Target target;
  target.hasCuda = llvm::is_contained(options.devices, "cuda");
  target.hasCpu = !target.hasCuda || llvm::is_contained(options.devices, "cpu");
  target.tile = {32, 2, 8};
  bool isTuned = true;
  if (target.hasCpu) {
    std::unique_ptr<llvm::TargetMachine> machine =
        HostTarget{options.triple, options.cpu, options.features}.createMachine(
            loc);
    if (!machine)
      return failure();
    target.tile = chooseTile(*machine);
    // There, generated kernels are measured to match oneDNN or beat it.
    isTuned = has(*machine, "+avx2,+fma");
  }

  if (options.vendorLibraries.empty() && options.triple.empty()) {
    target.hasOneDnn = !isTuned && isInstalled("onednn");
    target.hasCublas = isInstalled("cublas");
    target.hasCudnn = isInstalled("cudnn");
  }
  for (StringRef name : options.vendorLibraries) {
    if (name == "none" && options.vendorLibraries.size() == 1)
      continue;
    bool *chosen = name == "onednn"   ? &target.hasOneDnn
                   : name == "cublas" ? &target.hasCublas
                   : name == "cudnn"  ? &target.hasCudnn
                                      : nullptr;
    if (!chosen)
      return emitError(loc)
             << "unknown vendor library '" << name
             << "'; choose none, or among onednn, cublas and cudnn";
    *chosen = true;
  }
  // Otherwise the choice would do nothing.
  for (StringRef name : options.vendorLibraries) {
    bool isForCpu = name == "onednn";
    if (name == "none")
      continue;
    if (!(isForCpu ? target.hasCpu : target.hasCuda))
      return emitError(loc)
             << name << " is for the device " << (isForCpu ? "cpu" : "cuda")
             << ", which is not compiled for";
    if (!target.getLibrary(LibraryOp::Matmul) &&
        !target.getLibrary(LibraryOp::Convolution))
      return emitError(loc) << "both devices share their host code, so name a "
                               "vendor library for each";
  }
  return target;
}

std::optional<Target::Library> Target::getLibrary(LibraryOp op) const {
  bool isMatmul = op == LibraryOp::Matmul;
  if ((hasCpu && !hasOneDnn) || (hasCuda && !(isMatmul ? hasCublas : hasCudnn)))
    return std::nullopt;
  return Library{hasCpu ? "onednn" : "", !hasCuda   ? ""
                                         : isMatmul ? "cublas"
                                                    : "cudnn"};
}
