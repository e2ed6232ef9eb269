//===- Argsort.h - A merge sort for each row ------------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_ORDERING_ARGSORT_H
#define DISC_RAL_LIB_BACKENDS_CPU_ORDERING_ARGSORT_H

#include "Backends/Common/Ordering/Ordering.h"

namespace mlir::disc_ral::ordering {

void emitCpuArgsort(Routine &r, const Argsort &op);

} // namespace mlir::disc_ral::ordering

#endif // DISC_RAL_LIB_BACKENDS_CPU_ORDERING_ARGSORT_H
