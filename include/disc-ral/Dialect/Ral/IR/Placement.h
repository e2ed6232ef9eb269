//===- Placement.h - Puts a buffer in a kind of memory --------------------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_PLACEMENT_H
#define DISC_RAL_DIALECT_RAL_IR_PLACEMENT_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"

namespace mlir::disc_ral {

/// On a `memref.copy` of a tensor. Its buffers belong in the device's memory
/// even if no kernel touches them, unless host code does.
constexpr llvm::StringLiteral kResidentAttr = "disc_ral.resident";

/// Creates such a copy, or a plain one if the function's device has no memory
/// of its own.
void copyTensor(OpBuilder &b, Location loc, Value from, Value to);

/// On a function that a schedule has written, and then on its kernels. No
/// buffer that it writes overlaps another that it is given.
constexpr llvm::StringLiteral kScheduledAttr = "disc_ral.scheduled";

/// If `op` allocates, gets or copies a buffer, makes it do so in `memory`. That
/// may replace it by an op of ours.
void placeIn(Operation *op, Memory memory);

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_IR_PLACEMENT_H
