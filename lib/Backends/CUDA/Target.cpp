//===- Target.cpp - What a device attribute says for CUDA -----------------===//

#include "Target.h"

#include "Chips.h"
#include "disc-ral/Backends/CUDA/Passes.h"
#include "disc-ral/Backends/Passes.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_CUDACONFIGUREPASS
#include "disc-ral/Backends/CUDA/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

static constexpr llvm::StringLiteral kOptLevel = "opt_level";
static constexpr llvm::StringLiteral kNewestPtx = "newest_ptx";
static constexpr llvm::StringLiteral kTf32 = "tf32";

/// From this level on, the kernels are optimized as their own target says.
static constexpr unsigned kFullOptLevel = 2;

namespace {
struct CUDAConfigurePass
    : disc_ral::impl::CUDAConfigurePassBase<CUDAConfigurePass> {
  using Base::Base;
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registerBackends(registry);
  }
  void runOnOperation() override;
  DeviceAttr configure(DeviceAttr device);
};
} // namespace

static Attribute getOption(DeviceAttr device, StringRef name) {
  return device.getOptions() ? device.getOptions().get(name) : nullptr;
}

static DeviceAttr withOption(DeviceAttr device, StringRef name,
                             Attribute value) {
  NamedAttrList options(device.getOptions());
  options.set(name, value);
  return DeviceAttr::get(device.getContext(), device.getName(),
                         device.getTriple(), device.getChips(),
                         device.getFeatures(), device.getLibraries(),
                         options.getDictionary(device.getContext()));
}

bool disc_ral::isForCuda(Operation *op) {
  DeviceAttr device = getDevice(op);
  return device && &device.getBackend() == &getCudaBackend();
}

std::optional<unsigned> disc_ral::getLowOptLevel(DeviceAttr device) {
  auto level = dyn_cast_or_null<IntegerAttr>(getOption(device, kOptLevel));
  if (!level || level.getValue().uge(kFullOptLevel))
    return std::nullopt;
  return level.getValue().getZExtValue();
}

bool disc_ral::needsNewestPtx(DeviceAttr device) {
  return getOption(device, kNewestPtx) != nullptr;
}

bool disc_ral::allowsTf32(DeviceAttr device) {
  return getOption(device, kTf32) != nullptr;
}

unsigned disc_ral::getOldestChip(DeviceAttr device) {
  SmallVector<unsigned> chips =
      llvm::map_to_vector(device.getChipNames(), getChipNumber);
  return chips.empty() ? getChipNumber(kDefaultArch)
                       : *llvm::min_element(chips);
}

DeviceAttr disc_ral::withNewestPtx(DeviceAttr device) {
  return withOption(device, kNewestPtx, UnitAttr::get(device.getContext()));
}

DeviceAttr CUDAConfigurePass::configure(DeviceAttr device) {
  Builder b(&getContext());
  if (optLevel < kFullOptLevel)
    device = withOption(device, kOptLevel, b.getI64IntegerAttr(optLevel));
  if (tf32)
    device = withOption(device, kTf32, b.getUnitAttr());
  if (archs.empty())
    return device;
  SetVector<StringRef> chips(archs.begin(), archs.end());
  return DeviceAttr::get(&getContext(), device.getName(), device.getTriple(),
                         b.getStrArrayAttr(chips.getArrayRef()),
                         device.getFeatures(), device.getLibraries(),
                         device.getOptions());
}

void CUDAConfigurePass::runOnOperation() {
  ModuleOp module = getOperation();
  if (optLevel > 3) {
    emitError(module.getLoc())
        << "the optimization level " << optLevel.getValue()
        << " is not one of 0 to 3";
    return signalPassFailure();
  }
  for (const std::string &arch : archs)
    if (failed(checkCudaArch(module.getLoc(), arch)))
      return signalPassFailure();

  bool hasChanged = false;
  for (Operation &op : *module.getBody()) {
    if (!isForCuda(&op))
      continue;
    for (NamedAttribute option : NamedAttrList(getDevice(&op).getOptions())) {
      if (option.getName() == kOptLevel
              ? isa<IntegerAttr>(option.getValue())
              : (option.getName() == kNewestPtx || option.getName() == kTf32) &&
                    isa<UnitAttr>(option.getValue()))
        continue;
      emitError(op.getLoc())
          << "the device cuda takes only the options '" << kOptLevel
          << " = N', '" << kNewestPtx << "' and '" << kTf32 << "', but has '"
          << option.getName().getValue() << " = " << option.getValue() << "'";
      return signalPassFailure();
    }
    DeviceAttr device = configure(getDevice(&op));
    hasChanged |= op.getAttr(kDeviceAttr) != device;
    setDevice(&op, device);
  }
  if (!hasChanged)
    markAllAnalysesPreserved();
}
