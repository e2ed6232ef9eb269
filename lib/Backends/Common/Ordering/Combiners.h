//===- Combiners.h - The arithmetic of scans and scatters -----------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_ORDERING_COMBINERS_H
#define DISC_RAL_LIB_BACKENDS_COMMON_ORDERING_COMBINERS_H

#include "Routine.h"
#include "disc-ral/Dialect/Ral/IR/OrderingOps.h"

namespace mlir::disc_ral::ordering {

Expr combine(Combiner combiner, Expr a, Expr b);

/// The value of `type` that changes no other, not even the sign of a zero.
Expr getNeutral(Routine &r, Combiner combiner, Type type);

} // namespace mlir::disc_ral::ordering

#endif // DISC_RAL_LIB_BACKENDS_COMMON_ORDERING_COMBINERS_H
