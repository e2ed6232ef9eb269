//===- Dispatches.h - For passes that make dispatches ---------------------===//

#ifndef DISC_RAL_DIALECT_RAL_TRANSFORMS_DISPATCHES_H
#define DISC_RAL_DIALECT_RAL_TRANSFORMS_DISPATCHES_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::disc_ral {

/// On a "gpu" dispatch: the handler writes to its first operand alone.
constexpr llvm::StringLiteral kWritesFirstAttr = "writes_first";
/// On a dispatch: its target in the copy of the host code that is for CUDA.
constexpr llvm::StringLiteral kCudaTargetAttr = "cuda_target";

/// Stands for the context, until disc-ral-inject-execution-context has run.
inline Value createContextPlaceholder(ImplicitLocOpBuilder &b) {
  return UnrealizedConversionCastOp::create(b, b.getType<ContextType>(),
                                            ValueRange())
      .getResult(0);
}

inline bool isContextPlaceholder(Operation *op) {
  return isa<UnrealizedConversionCastOp>(op) && op->getNumOperands() == 0 &&
         op->getNumResults() == 1 &&
         isa<ContextType>(op->getResult(0).getType());
}

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_TRANSFORMS_DISPATCHES_H
