//===- Complex.cpp - Complex ops on their real parts ----------------------===//

#include "StructuredOps.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"

using namespace mlir;

/// Upstream takes sinh as a difference of exponentials, which cancel near zero.
template <typename Op>
static LogicalResult lowerWave(Op op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value x = complex::ReOp::create(b, op.getComplex()),
        y = complex::ImOp::create(b, op.getComplex());
  Value wave = math::SinOp::create(b, x), slope = math::CosOp::create(b, x);
  if constexpr (std::is_same_v<Op, complex::CosOp>)
    slope = arith::NegFOp::create(b, std::exchange(wave, slope));
  Value real = arith::MulFOp::create(b, wave, math::CoshOp::create(b, y));
  Value imaginary = arith::MulFOp::create(b, slope, math::SinhOp::create(b, y));
  rewriter.replaceOpWithNewOp<complex::CreateOp>(op, op.getType(), real,
                                                 imaginary);
  return success();
}

void disc_ral::populateComplexPatterns(RewritePatternSet &patterns) {
  populateComplexToStandardConversionPatterns(patterns);
  patterns.add(lowerWave<complex::SinOp>, /*benefit=*/2);
  patterns.add(lowerWave<complex::CosOp>, /*benefit=*/2);
}
