//===- Target.h - The CPU that a device attribute names -------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_TARGET_H
#define DISC_RAL_LIB_BACKENDS_CPU_TARGET_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::disc_ral {

/// The machine for the device's chip number `chip`: 0 is the target's own, and
/// the levels follow. Reports at `loc` what is wrong with it, and returns null.
std::unique_ptr<llvm::TargetMachine>
createCpuMachine(Location loc, DeviceAttr device, size_t chip = 0);

/// Whether the device's kernels check their accesses.
bool isChecked(DeviceAttr device);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_TARGET_H
