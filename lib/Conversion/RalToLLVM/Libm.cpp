//===- Libm.cpp - Math that LLVM has no intrinsic for ---------------------===//
//
// Upstream's MathToLibm does this with a look-up on the module for each op, and
// its MathToLLVM computes expm1 and log1p by formulas that lose all precision
// near zero.
//

#include "Lowering.h"
#include "disc-ral/Support/Symbols.h"
#include "mlir/Conversion/LLVMCommon/VectorPattern.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
template <typename Op>
struct LibmLowering : RalPattern<Op> {
  using RalPattern<Op>::RalPattern;

  /// The op's mnemonic is the name of the function for `double`.
  Value callScalar(OpBuilder &builder, Location loc, Value x) const {
    Type type = x.getType();
    if (type.getIntOrFloatBitWidth() < 32) {
      Value wide = LLVM::FPExtOp::create(builder, loc, builder.getF32Type(), x);
      return LLVM::FPTruncOp::create(builder, loc, type,
                                     callScalar(builder, loc, wide));
    }
    std::string name = Op::getOperationName().split('.').second.str();
    auto function = declareLibraryFunction(
        this->lowering.symbols, type.isF32() ? name + "f" : name,
        LLVM::LLVMFunctionType::get(type, type));
    return LLVM::CallOp::create(builder, loc, function, x).getResult();
  }

  Value callEach(OpBuilder &builder, Location loc, Value x) const {
    auto type = dyn_cast<VectorType>(x.getType());
    if (!type)
      return callScalar(builder, loc, x);
    Value result = x;
    for (int64_t i = 0; i < type.getNumElements(); ++i) {
      Value at =
          LLVM::ConstantOp::create(builder, loc, builder.getI32Type(), i);
      Value element = LLVM::ExtractElementOp::create(builder, loc, x, at);
      result = LLVM::InsertElementOp::create(
          builder, loc, result, callScalar(builder, loc, element), at);
    }
    return result;
  }

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    auto vector = dyn_cast<VectorType>(op.getType());
    if (isa<TensorType>(op.getType()) || (vector && vector.isScalable()) ||
        !isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(
            getElementTypeOrSelf(op.getType())))
      return failure();
    if (vector && vector.getRank() > 1)
      return LLVM::detail::handleMultidimensionalVectors(
          op, adaptor.getOperands(), *this->getTypeConverter(),
          [&](Type, ValueRange row) {
            return callEach(rewriter, op.getLoc(), row[0]);
          },
          rewriter);
    rewriter.replaceOp(op,
                       callEach(rewriter, op.getLoc(), adaptor.getOperand()));
    return success();
  }
};
} // namespace

void disc_ral::populateLibmPatterns(const LLVMTypeConverter &converter,
                                    RewritePatternSet &patterns,
                                    ModuleLowering &lowering) {
  patterns.add<LibmLowering<math::AcoshOp>, LibmLowering<math::AsinhOp>,
               LibmLowering<math::AtanhOp>, LibmLowering<math::CbrtOp>,
               LibmLowering<math::ErfOp>, LibmLowering<math::ErfcOp>,
               LibmLowering<math::ExpM1Op>, LibmLowering<math::Log1pOp>>(
      converter, lowering);
}
