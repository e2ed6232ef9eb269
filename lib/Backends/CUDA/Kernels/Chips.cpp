//===- Chips.cpp - What LLVM and the toolkit know of a chip ---------------===//

#include "GPUToCUDA.h"
#include "disc-ral/Support/HostTarget.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Null if LLVM lacks the target.
static std::unique_ptr<llvm::MCSubtargetInfo> getTargetInfo() {
  initializeLLVMTargets();
  std::string error;
  llvm::Triple triple(kCudaTriple);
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

unsigned disc_ral::getChipNumber(StringRef arch) {
  unsigned number = 0;
  arch.drop_front(3).take_while(llvm::isDigit).getAsInteger(10, number);
  return number;
}

int64_t disc_ral::getMaxSharedBytes(StringRef arch) {
  unsigned number = getChipNumber(arch);
  if (number < 70)
    return 48 << 10;
  if (number < 80)
    return (number == 75 ? 64 : 96) << 10;
  if (number == 80 || number == 87)
    return 163 << 10;
  return (number < 90 || number / 10 == 12 ? 99 : 227) << 10;
}

llvm::DataLayout disc_ral::getCudaDataLayout() {
  return llvm::DataLayout(llvm::Triple(kCudaTriple).computeDataLayout());
}
