//===- Winograd.h - 3x3 convolutions with fewer products ------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_WINOGRAD_H
#define DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_WINOGRAD_H

#include "Backends/Common/Schedules/Schedules.h"

namespace mlir::disc_ral {

/// The schedule of a product with `winograd`. Its matmuls have `style`.
StringRef emitWinograd(KernelEmitter &e, TileStyle style);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_WINOGRAD_H
