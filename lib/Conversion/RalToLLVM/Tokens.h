//===- Tokens.h - Async tokens --------------------------------------------===//

#ifndef DISC_RAL_LIB_CONVERSION_RALTOLLVM_TOKENS_H
#define DISC_RAL_LIB_CONVERSION_RALTOLLVM_TOKENS_H

#include "RuntimeCall.h"
#include "disc-ral-c/module.h"

namespace mlir::disc_ral {

/// If `op` is asynchronous, makes the runtime calls that are emitted for it so,
/// from here up to `replace`. The CPU runs everything at once and in order,
/// which meets every dependency, so there a token is zero.
class AsyncScope {
public:
  AsyncScope(ModuleLowering &lowering, Operation *op,
             ConversionPatternRewriter &rewriter)
      : lowering(lowering), op(op), rewriter(rewriter) {
    auto async = dyn_cast<gpu::AsyncOpInterface>(op);
    if (!async || !async.getAsyncToken())
      return;
    isOnStream = lowering.getFrame(op)->device == &lowering.cuda;
    if (!isOnStream) {
      token =
          LLVM::ZeroOp::create(rewriter, op->getLoc(), rewriter.getI64Type());
      return;
    }
    SmallVector<Value> dependencies;
    (void)rewriter.getRemappedValues(async.getAsyncDependencies(),
                                     dependencies);
    token = RuntimeCall(lowering, op, rewriter)
                .addInteger(64, dependencies.size())
                .addArray(dependencies)
                .emit(DISC_RAL_CALL_ASYNC_BEGIN, rewriter.getI64Type())[0];
  }

  /// Replaces the op by `results`, and its token if it has one.
  void replace(SmallVector<Value> results = {}) {
    if (isOnStream)
      RuntimeCall(lowering, op, rewriter).emit(DISC_RAL_CALL_ASYNC_END);
    if (token)
      results.push_back(token);
    rewriter.replaceOp(op, results);
  }

private:
  ModuleLowering &lowering;
  Operation *op;
  ConversionPatternRewriter &rewriter;
  Value token;
  bool isOnStream = false;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_RALTOLLVM_TOKENS_H
