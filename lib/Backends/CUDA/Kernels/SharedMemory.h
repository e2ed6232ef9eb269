//===- SharedMemory.h - Workgroup memory, static or dynamic ---------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_SHAREDMEMORY_H
#define DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_SHAREDMEMORY_H

#include "Modules.h"

namespace mlir::disc_ral {

/// Makes workgroup memory dynamic where it is too large to be static, and adds
/// it to the launches. Reports a kernel that has more than one of `targets`.
/// Each global must state its alignment.
LogicalResult placeSharedMemory(gpu::GPUModuleOp module,
                                const KernelLaunches &kernels,
                                ArrayRef<NVVM::NVVMTargetAttr> targets);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_SHAREDMEMORY_H
