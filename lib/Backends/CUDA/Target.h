//===- Target.h - What a device attribute says for CUDA -------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_TARGET_H
#define DISC_RAL_LIB_BACKENDS_CUDA_TARGET_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"

namespace mlir::disc_ral {

/// Whether the function or `gpu.module` serves CUDA.
bool isForCuda(Operation *op);

/// The optimization level, if it is one that overrides a module's own.
std::optional<unsigned> getLowOptLevel(DeviceAttr device);

/// Whether products may round their f32 factors to TF32.
bool allowsTf32(DeviceAttr device);

/// 80, if the oldest chip that the kernels must run on is sm_80.
unsigned getOldestChip(DeviceAttr device);

/// Whether the kernels have instructions that may need the newest PTX.
bool needsNewestPtx(DeviceAttr device);
DeviceAttr withNewestPtx(DeviceAttr device);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_TARGET_H
