//===- HandlerResults.cpp - Checks the memrefs that handlers return -------===//

#include "Lowering.h"

using namespace mlir;
using namespace mlir::disc_ral;

void disc_ral::checkHandlerResult(OpBuilder &builder, OpResult result,
                                  Value value, StringRef target) {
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
