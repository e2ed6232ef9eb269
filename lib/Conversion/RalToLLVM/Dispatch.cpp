//===- Dispatch.cpp - Lowers the disc_ral ops -----------------------------===//

#include "RuntimeCall.h"
#include "disc-ral-c/module.h"
#include "disc-ral/Dialect/Ral/IR/CallNames.h"
#include "disc-ral/Dialect/Ral/IR/Entries.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct Callee {
  StringRef target;
  StringRef device = kCpuDevice;
  StringRef config = "";
};

Callee getCallee(RecvInputOp) { return {DISC_RAL_TARGET_RECV_INPUT}; }
Callee getCallee(SendOutputOp) { return {DISC_RAL_TARGET_SEND_OUTPUT}; }
Callee getCallee(DispatchOp op) {
  // Older DISC wrote the device as the config, also on these built-in calls.
  return {op.getCallTargetName(), op.getDeviceOrDefault(),
          Transfer::match(op) ? "" : op.getBackendConfig().value_or("")};
}

/// Each op has the context as its first operand, and the call's after it.
template <typename Op>
struct CallLowering : RalPattern<Op> {
  using RalPattern<Op>::RalPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    SmallVector<Type> results;
    if (failed(this->getTypeConverter()->convertTypes(op->getResultTypes(),
                                                      results)))
      return failure();

    TypeRange inputs(op->getOperands().drop_front());
    RuntimeCall call(this->lowering, op, rewriter, adaptor.getCtx());
    for (auto [type, value] :
         llvm::zip_equal(inputs, adaptor.getOperands().drop_front())) {
      SmallVector<Value> fields;
      if (auto memref = dyn_cast<MemRefType>(type))
        MemRefDescriptor::unpack(rewriter, op.getLoc(), value, memref, fields);
      else
        fields.push_back(value);
      for (Value field : fields)
        call.add(field);
    }
    Callee callee = getCallee(op);
    if (!callee.config.empty())
      call.addString(callee.config);
    rewriter.replaceOp(
        op, call.emit(getCallName(callee.target, callee.device, inputs,
                                  !callee.config.empty(), op->getResultTypes()),
                      results));
    return success();
  }
};
} // namespace

void disc_ral::populateDispatchPatterns(const LLVMTypeConverter &converter,
                                        RewritePatternSet &patterns,
                                        ModuleLowering &lowering) {
  patterns.add<CallLowering<DispatchOp>, CallLowering<RecvInputOp>,
               CallLowering<SendOutputOp>>(converter, lowering);
}
