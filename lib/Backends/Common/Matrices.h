//===- Matrices.h - What both devices do to MMA fragments -----------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_MATRICES_H
#define DISC_RAL_LIB_BACKENDS_COMMON_MATRICES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::disc_ral {

inline gpu::MMAMatrixType getMatrixType(Value value) {
  return cast<gpu::MMAMatrixType>(value.getType());
}

/// Applies `op`'s operation to LLVM scalars or vectors, giving a `type`.
/// Returns null if it does not fit those.
inline Value emitElementwise(ImplicitLocOpBuilder &b,
                             gpu::SubgroupMmaElementwiseOp op, ValueRange x,
                             Type type) {
  using Kind = gpu::MMAElementwiseOp;
  Kind kind = op.getOpType();
  bool isUnary =
      llvm::is_contained({Kind::NEGATEF, Kind::NEGATES, Kind::EXTF}, kind);
  bool takesIntegers =
      llvm::is_contained({Kind::ADDI, Kind::MULI, Kind::SUBI, Kind::DIVS,
                          Kind::DIVU, Kind::NEGATES},
                         kind);
  if (x.size() != (isUnary ? 1 : 2) ||
      takesIntegers != isa<IntegerType>(getElementTypeOrSelf(type)) ||
      (kind == Kind::EXTF) == (x[0].getType() == type))
    return nullptr;
  switch (kind) {
  case Kind::ADDF:
    return LLVM::FAddOp::create(b, x[0], x[1]);
  case Kind::MULF:
    return LLVM::FMulOp::create(b, x[0], x[1]);
  case Kind::SUBF:
    return LLVM::FSubOp::create(b, x[0], x[1]);
  case Kind::MAXF:
    return LLVM::MaximumOp::create(b, x[0], x[1]);
  case Kind::MINF:
    return LLVM::MinimumOp::create(b, x[0], x[1]);
  case Kind::DIVF:
    return LLVM::FDivOp::create(b, x[0], x[1]);
  case Kind::ADDI:
    return LLVM::AddOp::create(b, x[0], x[1]);
  case Kind::MULI:
    return LLVM::MulOp::create(b, x[0], x[1]);
  case Kind::SUBI:
    return LLVM::SubOp::create(b, x[0], x[1]);
  case Kind::DIVS:
    return LLVM::SDivOp::create(b, x[0], x[1]);
  case Kind::DIVU:
    return LLVM::UDivOp::create(b, x[0], x[1]);
  case Kind::NEGATEF:
    return LLVM::FNegOp::create(b, x[0]);
  case Kind::NEGATES:
    return LLVM::SubOp::create(b, LLVM::ZeroOp::create(b, type), x[0]);
  case Kind::EXTF:
    return LLVM::FPExtOp::create(b, type, x[0]);
  }
  return nullptr;
}

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_MATRICES_H
