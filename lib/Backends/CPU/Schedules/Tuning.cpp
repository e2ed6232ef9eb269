//===- Tuning.cpp - The tiles and libraries of the CPU --------------------===//

#include "Tuning.h"

#include "Backends/CPU/Target.h"
#include "llvm/MC/MCSubtargetInfo.h"

using namespace mlir;
using namespace mlir::disc_ral;

static bool has(const llvm::TargetMachine &machine, StringRef x86Feature) {
  return machine.getTargetTriple().isX86() &&
         machine.getMCSubtargetInfo()->checkFeatures(x86Feature);
}

/// Six rows of as many vectors as the registers have room for.
static Tile chooseTile(const llvm::TargetMachine &machine) {
  if (has(machine, "+avx512f"))
    return {6, 2, 32};
  if (has(machine, "+avx") || machine.getTargetTriple().isAArch64())
    return {6, 1, 16};
  return {6, 1, 8};
}

namespace {
struct CpuTensorBackend final : TensorBackend {
  /// oneDNN's ReLU may multiply an infinity by zero.
  ArrayRef<VendorLibrary> getLibraries() const override {
    static constexpr VendorLibrary oneDnn{"onednn", /*hasMatmul=*/true,
                                          /*hasConvolution=*/true,
                                          /*hasSmoothActivations=*/true};
    return oneDnn;
  }
  bool sharesTiles() const override { return false; }
  FailureOr<ProductTuning> getTuning(Location loc,
                                     DeviceAttr device) const override {
    std::unique_ptr<llvm::TargetMachine> machine =
        createCpuMachine(loc, device);
    if (!machine)
      return failure();
    // There, generated kernels are measured to match oneDNN or beat it.
    return ProductTuning{chooseTile(*machine), has(*machine, "+avx2,+fma")};
  }
};
} // namespace

const TensorBackend &disc_ral::getCpuTensorBackend() {
  static const CpuTensorBackend backend;
  return backend;
}
