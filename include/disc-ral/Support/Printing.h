//===- Printing.h - The operands of the runtime's printf ------------------===//

#ifndef DISC_RAL_SUPPORT_PRINTING_H
#define DISC_RAL_SUPPORT_PRINTING_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::disc_ral {

/// The format that prints `op`'s scalar or string as MLIR's runner utilities
/// do.
inline std::string getPrintFormat(vector::PrintOp op) {
  std::string format;
  if (Type type = op.getSource() ? op.getSource().getType() : nullptr) {
    bool isLong = type.isIndex() || type.getIntOrFloatBitWidth() > 32;
    format = isa<FloatType>(type)
                 ? "%g"
                 : std::string(isLong ? "%ll" : "%") +
                       (type.isIndex() || type.isUnsignedInteger() ? "u" : "d");
  }
  if (std::optional<StringRef> text = op.getStringLiteral()) {
    for (char c : *text)
      format.append(c == '%' ? 2 : 1, c);
    return format;
  }
  switch (op.getPunctuation()) {
  case vector::PrintPunctuation::NewLine:
    return format + "\n";
  case vector::PrintPunctuation::Comma:
    return format + ", ";
  case vector::PrintPunctuation::Open:
    return format + "( ";
  case vector::PrintPunctuation::Close:
    return format + " )";
  case vector::PrintPunctuation::NoPunctuation:
    break;
  }
  return format;
}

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
