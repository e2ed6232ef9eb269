//===- Divergence.h - Which threads reach an op together ------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_DIVERGENCE_H
#define DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_DIVERGENCE_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::disc_ral {

/// Calls `lower` on each op that `isExchange`, with an i32 that has a bit for
/// each lane that reaches it. Also lowers the barriers.
LogicalResult
lowerCollectives(gpu::GPUModuleOp module,
                 function_ref<bool(Operation *)> isExchange,
                 function_ref<void(Operation *, Value members)> lower);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_DIVERGENCE_H
