//===- GPUToCUDA.h - The steps from a gpu.module to CUDA code -------------===//

#ifndef DISC_RAL_LIB_CONVERSION_GPUTOCUDA_GPUTOCUDA_H
#define DISC_RAL_LIB_CONVERSION_GPUTOCUDA_GPUTOCUDA_H

#include "disc-ral/Conversion/Passes.h"
#include "disc-ral/Support/Programs.h"

namespace mlir::disc_ral {

/// Rewrites the warp ops of `module` as NVVM's shuffles.
void lowerWarpOpsToNVVM(gpu::GPUModuleOp module);

/// Lowers `module` to the LLVM and NVVM dialects.
LogicalResult lowerToNVVM(gpu::GPUModuleOp module);

/// Reports at `loc` an architecture that LLVM does not know.
LogicalResult checkCudaArch(Location loc, StringRef arch);

/// Appends a cubin and PTX of the lowered `module` for `arch`.
LogicalResult emitCudaObjects(gpu::GPUModuleOp module, StringRef arch,
                              const CudaToolkit &toolkit,
                              SmallVectorImpl<Attribute> &objects);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_GPUTOCUDA_GPUTOCUDA_H
