//===- DeviceKind.h - What host code must know of its device --------------===//

#ifndef DISC_RAL_LIB_CONVERSION_DEVICEKIND_H
#define DISC_RAL_LIB_CONVERSION_DEVICEKIND_H

#include "disc-ral-c/module.h"
#include "disc-ral/Backends/Backend.h"
#include "disc-ral/Dialect/Ral/IR/RalOps.h"

namespace mlir::disc_ral {

/// A Backend's answers.
struct DeviceKind {
  int32_t runtimeDevice;
  bool hasOwnMemory;
  bool runsBinaries;
};

/// Code without a DeviceAttr serves the device that the ABI has for its form of
/// kernels, so it needs no back end.
constexpr DeviceKind kDeviceForHostCode{DISC_RAL_DEVICE_CPU, false, false};
constexpr DeviceKind kDeviceForBinaries{DISC_RAL_DEVICE_CUDA, true, true};

/// Tells the device of each function of one module.
class DeviceKinds {
public:
  explicit DeviceKinds(ModuleOp module)
      : fallback(llvm::any_of(*module.getBody(),
                              [](Operation &op) { return isPrecompiled(&op); })
                     ? kDeviceForBinaries
                     : kDeviceForHostCode) {}

  DeviceKind get(Operation *function) const {
    DeviceAttr device = getDevice(function);
    if (!device)
      return fallback;
    const Backend &backend = device.getBackend();
    return {backend.getRuntimeDevice(), backend.hasOwnMemory(),
            backend.runsBinaries()};
  }

private:
  DeviceKind fallback;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_DEVICEKIND_H
