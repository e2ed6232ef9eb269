//===- Tokens.h - Async tokens --------------------------------------------===//

#ifndef DISC_RAL_LIB_CONVERSION_RALTOLLVM_TOKENS_H
#define DISC_RAL_LIB_CONVERSION_RALTOLLVM_TOKENS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::disc_ral {

/// Replaces `op` by `results`, and its token, if any, by a null pointer. An
/// execution has one stream, and program order on it meets every dependency.
inline void replaceWithToken(ConversionPatternRewriter &rewriter, Operation *op,
                             SmallVector<Value> results = {}) {
  if (op->getNumResults() > results.size())
    results.push_back(LLVM::ZeroOp::create(
        rewriter, op->getLoc(), rewriter.getType<LLVM::LLVMPointerType>()));
  rewriter.replaceOp(op, results);
}

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_RALTOLLVM_TOKENS_H
