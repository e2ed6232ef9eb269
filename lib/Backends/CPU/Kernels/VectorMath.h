//===- VectorMath.h - Math functions that stay vectorised -----------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_VECTORMATH_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_VECTORMATH_H

#include "mlir/IR/Operation.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::disc_ral {

/// Whether a vector of the math op `op` takes one library call per lane.
bool isScalarMath(Operation *op, const llvm::TargetMachine &machine);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_VECTORMATH_H
