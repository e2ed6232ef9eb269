//===- Dispatch.cpp - Lowers the disc_ral ops -----------------------------===//

#include "RuntimeCall.h"
#include "disc-ral-c/module.h"
#include "disc-ral/Analysis/Transfers.h"
#include "disc-ral/Dialect/Ral/IR/CallNames.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
struct Callee {
  StringRef target;
  StringRef device = kHostDispatch;
  StringRef config = "";
  HandlerFlags flags = HandlerFlags::none;
};

Callee getCallee(RecvInputOp) { return {DISC_RAL_TARGET_RECV_INPUT}; }
Callee getCallee(SendOutputOp) { return {DISC_RAL_TARGET_SEND_OUTPUT}; }
Callee getCallee(DispatchOp op) {
  // Older DISC wrote the device as the config, also on these built-in calls.
  return {op.getCallTargetName(), op.getDeviceOrDefault(),
          Transfer::match(op) ? "" : op.getBackendConfig().value_or(""),
          op.getHandlerFlags()};
}

/// A call name says only a memref's rank, so asserts that the descriptor
/// `value` has the sizes and the layout that the code takes `result` to have.
void checkResult(OpBuilder &builder, OpResult result, Value value,
                 StringRef target) {
  auto type = dyn_cast<MemRefType>(result.getType());
  if (!type)
    return;
  Location loc = result.getLoc();
  ImplicitLocOpBuilder b(loc, builder);
  auto constant = [&](int64_t number) -> Value {
    return LLVM::ConstantOp::create(b, b.getI64Type(), number);
  };
  auto equal = [&](Value x, Value y) -> Value {
    return LLVM::ICmpOp::create(b, LLVM::ICmpPredicate::eq, x, y);
  };
  auto require = [&](Value &all, Value one) {
    all = LLVM::AndOp::create(b, all, one);
  };

  MemRefDescriptor descriptor(value);
  auto [strides, offset] = type.getStridesAndOffset();
  Value sized = LLVM::ConstantOp::create(b, b.getBoolAttr(true)),
        laidOut = sized;
  if (ShapedType::isStatic(offset))
    require(laidOut, equal(descriptor.offset(b, loc), constant(offset)));
  Value count = constant(1);
  for (int64_t axis = type.getRank() - 1; axis >= 0; --axis) {
    Value size = descriptor.size(b, loc, axis);
    if (!type.isDynamicDim(axis))
      require(sized, equal(size, constant(type.getDimSize(axis))));
    if (type.getLayout().isIdentity() || ShapedType::isStatic(strides[axis]))
      require(laidOut,
              LLVM::OrOp::create(b, equal(size, constant(1)),
                                 equal(descriptor.stride(b, loc, axis),
                                       type.getLayout().isIdentity()
                                           ? count
                                           : constant(strides[axis]))));
    count = LLVM::MulOp::create(b, count, size);
  }
  require(sized, LLVM::OrOp::create(b, laidOut, equal(count, constant(0))));
  std::string message;
  llvm::raw_string_ostream(message)
      << "result " << result.getResultNumber() << " of the handler '" << target
      << "' lacks the sizes or the layout of a " << type;
  cf::AssertOp::create(b, sized, message);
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
    std::string name =
        getCallName(callee.target, callee.device, inputs,
                    !callee.config.empty(), op->getResultTypes());
    bool linked = bitEnumContainsAll(callee.flags, HandlerFlags::linked);
    bool hasData = bitEnumContainsAll(callee.flags, HandlerFlags::has_data);
    SmallVector<Value> values =
        linked ? call.emitLinked(name, results,
                                 DISC_RAL_IMPORT_LINKED |
                                     (hasData ? DISC_RAL_IMPORT_HAS_DATA : 0))
               : call.emit(name, results);
    if (!Transfer::match(op))
      for (auto [result, value] : llvm::zip_equal(op->getResults(), values))
        checkResult(rewriter, result, value, callee.target);
    rewriter.replaceOp(op, values);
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
