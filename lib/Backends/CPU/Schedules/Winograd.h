//===- Winograd.h - 3x3 convolutions with fewer products ------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_WINOGRAD_H
#define DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_WINOGRAD_H

#include "TaskEmitter.h"

namespace mlir::disc_ral {

/// The schedule of a product with `winograd`.
StringRef emitWinograd(TaskEmitter &e);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_SCHEDULES_WINOGRAD_H
