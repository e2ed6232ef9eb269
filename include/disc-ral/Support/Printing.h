//===- Printing.h - The operands of the runtime's printf ------------------===//

#ifndef DISC_RAL_SUPPORT_PRINTING_H
#define DISC_RAL_SUPPORT_PRINTING_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::disc_ral {

/// Widens the LLVM scalar `value` to the `int64_t` or `double` that
/// DISC_RAL_CALL_PRINTF takes, and appends which it is to `kinds`.
inline Value widenForPrintf(OpBuilder &builder, Location loc, Value value,
                            bool isUnsigned, std::string &kinds) {
  Type type = value.getType();
  unsigned width = type.getIntOrFloatBitWidth();
  kinds += isa<FloatType>(type) ? 'f' : 'i';
  if (width == 64)
    return value;
  if (isa<FloatType>(type)) {
    if (width > 64)
      return LLVM::FPTruncOp::create(builder, loc, builder.getF64Type(), value);
    return LLVM::FPExtOp::create(builder, loc, builder.getF64Type(), value);
  }
  if (width > 64)
    return LLVM::TruncOp::create(builder, loc, builder.getI64Type(), value);
  if (isUnsigned || width == 1)
    return LLVM::ZExtOp::create(builder, loc, builder.getI64Type(), value);
  return LLVM::SExtOp::create(builder, loc, builder.getI64Type(), value);
}

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_PRINTING_H
