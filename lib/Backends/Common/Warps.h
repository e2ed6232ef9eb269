//===- Warps.h - What both devices know about warps -----------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_WARPS_H
#define DISC_RAL_LIB_BACKENDS_COMMON_WARPS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::disc_ral {

constexpr unsigned kWarpSize = 32;

/// Whether `op` is an `scf` branch or loop that takes the same way for all the
/// threads of a block.
bool isUniformBranch(Operation *op);

/// Whether every thread of a block that has not exited reaches `op` together:
/// the op says so, or no branch around it depends on the thread.
bool isConvergent(Operation *op);

/// Combines two scalars or vectors as the reduction `kind` does.
Value combine(OpBuilder &builder, Location loc, gpu::AllReduceOperation kind,
              Value lhs, Value rhs);

/// Loops over the set bits of the integer `bits`, lowest first. `body` gets the
/// bit's position and the carried values, and returns the next ones.
ValueRange forEachBit(ImplicitLocOpBuilder &builder, Value bits,
                      ValueRange initial,
                      function_ref<SmallVector<Value>(Value, ValueRange)> body);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_WARPS_H
