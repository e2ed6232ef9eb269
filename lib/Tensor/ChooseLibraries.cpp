//===- ChooseLibraries.cpp - The vendor libraries of each device ----------===//

#include "TensorPass.h"
#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Backends/TensorBackend.h"

namespace mlir::disc_ral {
#define GEN_PASS_DEF_TENSORCHOOSELIBRARIESPASS
#include "disc-ral/Tensor/Passes.h.inc"
} // namespace mlir::disc_ral

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct TensorChooseLibrariesPass
    : disc_ral::impl::TensorChooseLibrariesPassBase<TensorChooseLibrariesPass> {
  using Base::Base;
  void runOnOperation() override;
  LogicalResult checkName(StringRef name, bool isChosen);
  DeviceAttr choose(Location loc, DeviceAttr device);
};
} // namespace

LogicalResult TensorChooseLibrariesPass::checkName(StringRef name,
                                                   bool isChosen) {
  if (name == "none" &&
      (isChosen ? vendorLibraries : installedLibraries).size() == 1)
    return success();
  ModuleOp module = getOperation();
  SmallVector<StringRef> names;
  for (const Backend *backend :
       getContext().getLoadedDialect<RalDialect>()->backends) {
    for (const VendorLibrary &library :
         backend->getTensorBackend().getLibraries())
      names.push_back(library.name);
    if (!backend->getTensorBackend().findLibrary(name))
      continue;
    // Otherwise the choice would do nothing.
    if (!isChosen ||
        llvm::any_of(module.getOps<func::FuncOp>(), [&](Operation *function) {
          DeviceAttr device = getDevice(function);
          return device && &device.getBackend() == backend;
        }))
      return success();
    return emitError(module.getLoc())
           << name << " is for the device " << backend->getName()
           << ", which is not compiled for";
  }
  InFlightDiagnostic error = emitError(module.getLoc())
                             << "unknown vendor library '" << name
                             << "'; choose none";
  for (auto [i, known] : llvm::enumerate(names))
    error << (i == 0                  ? ", or among "
              : i + 1 == names.size() ? " and "
                                      : ", ")
          << known;
  return error;
}

DeviceAttr TensorChooseLibrariesPass::choose(Location loc, DeviceAttr device) {
  const TensorBackend &backend = device.getBackend().getTensorBackend();
  bool areNamed = !vendorLibraries.empty();
  SmallVector<StringRef> names;
  for (const VendorLibrary &library : backend.getLibraries())
    if (llvm::is_contained(areNamed ? vendorLibraries : installedLibraries,
                           library.name))
      names.push_back(library.name);
  if (!areNamed && !names.empty()) {
    FailureOr<ProductTuning> tuning = backend.getTuning(loc, device);
    if (failed(tuning))
      return nullptr;
    if (tuning->rivalsLibraries)
      names.clear();
  }
  return DeviceAttr::get(
      &getContext(), device.getName(), device.getTriple(), device.getChips(),
      device.getFeatures(),
      names.empty() ? nullptr
                    : Builder(device.getContext()).getStrArrayAttr(names),
      device.getOptions());
}

void TensorChooseLibrariesPass::runOnOperation() {
  auto functions = getOperation().getOps<func::FuncOp>();
  if ((vendorLibraries.empty() && installedLibraries.empty()) ||
      llvm::none_of(functions, hasTensors))
    return markAllAnalysesPreserved();
  for (StringRef name : vendorLibraries)
    if (failed(checkName(name, /*isChosen=*/true)))
      return signalPassFailure();
  for (StringRef name : installedLibraries)
    if (failed(checkName(name, /*isChosen=*/false)))
      return signalPassFailure();

  DenseMap<DeviceAttr, DeviceAttr> chosen;
  for (func::FuncOp function : functions) {
    DeviceAttr device = getDevice(function);
    if (!device)
      continue;
    DeviceAttr &result = chosen[device];
    if (!result && !(result = choose(function.getLoc(), device)))
      return signalPassFailure();
    setDevice(function, result);
  }
}
