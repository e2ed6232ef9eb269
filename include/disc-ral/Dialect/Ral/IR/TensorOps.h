//===- TensorOps.h - What is decided about tensors ------------------------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_TENSOROPS_H
#define DISC_RAL_DIALECT_RAL_IR_TENSOROPS_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"

#define GET_OP_CLASSES
#include "disc-ral/Dialect/Ral/IR/TensorOps.h.inc"

namespace mlir::disc_ral {

/// The type in which the function of a `disc_ral.compute` takes a value of
/// `type`. Buffers have rank one, so that a reshape is free and more kernels
/// are equal.
Type getBufferType(Type type);

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_IR_TENSOROPS_H
