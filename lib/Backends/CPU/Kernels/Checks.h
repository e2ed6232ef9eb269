//===- Checks.h - Checked mode --------------------------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_CHECKS_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_CHECKS_H

#include "disc-ral/Support/CoreDialects.h"

namespace mlir::disc_ral {

/// For each operand of `launch` that is a view of a global or of stack memory,
/// which the runtime does not know, the size of that. Otherwise -1.
SmallVector<int64_t> findBufferBytes(gpu::LaunchFuncOp launch);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_CHECKS_H
