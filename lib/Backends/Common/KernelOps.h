//===- KernelOps.h - Expands the ops that only kernels have ---------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_KERNELOPS_H
#define DISC_RAL_LIB_BACKENDS_COMMON_KERNELOPS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::disc_ral {

/// Expands the block reductions, shuffles, derived ids, copies and parallel
/// loops of kernels.
LogicalResult expandKernelOps(gpu::GPUModuleOp module);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_KERNELOPS_H
