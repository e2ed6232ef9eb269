//===- Complex.cpp - Complex ops on their real parts ----------------------===//

#include "StructuredOps.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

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

static Value convertParts(ImplicitLocOpBuilder &b, Value z, ComplexType type) {
  auto convert = [&](Value part) {
    return convertScalarToDtype(b, b.getLoc(), part, type.getElementType(),
                                /*isUnsignedCast=*/false);
  };
  Value real = convert(complex::ReOp::create(b, z));
  return complex::CreateOp::create(b, type, real,
                                   convert(complex::ImOp::create(b, z)));
}

/// Upstream's formulas for these overflow on the way, so they run in f64.
template <typename Op>
static LogicalResult widen(Op op, PatternRewriter &rewriter) {
  auto type = cast<ComplexType>(op.getType());
  if (type.getElementType().getIntOrFloatBitWidth() >= 64 ||
      arith::bitEnumContainsAny(op.getFastmath(), arith::FastMathFlags::ninf))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto wide = ComplexType::get(b.getF64Type());
  SmallVector<Value> operands = llvm::map_to_vector(
      op->getOperands(), [&](Value z) { return convertParts(b, z, wide); });
  rewriter.replaceOp(op, convertParts(b, Op::create(b, wide, operands), type));
  return success();
}

/// Upstream makes a NaN of zero to a power that is not real. A conversion does
/// not apply a pattern to its own result, so the new op goes to upstream.
static LogicalResult lowerPower(complex::PowOp op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value real = complex::ReOp::create(b, op.getRhs());
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(real.getType()));
  Value origin = complex::CreateOp::create(b, op.getType(), zero, zero);
  Value isPositive =
      arith::CmpFOp::create(b, arith::CmpFPredicate::OGT, real, zero);
  Value vanishes = arith::AndIOp::create(
      b, isPositive, complex::EqualOp::create(b, op.getLhs(), origin));
  Value power = b.clone(*op)->getResult(0);
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, vanishes, origin, power);
  return success();
}

void disc_ral::populateComplexPatterns(RewritePatternSet &patterns) {
  populateComplexToStandardConversionPatterns(patterns);
  patterns.add(lowerWave<complex::SinOp>, /*benefit=*/2);
  patterns.add(lowerWave<complex::CosOp>, /*benefit=*/2);
  patterns.add(lowerPower, /*benefit=*/3);
  patterns.add(widen<complex::Atan2Op>, /*benefit=*/2);
  patterns.add(widen<complex::DivOp>, /*benefit=*/2);
  patterns.add(widen<complex::Expm1Op>, /*benefit=*/2);
  patterns.add(widen<complex::LogOp>, /*benefit=*/2);
  patterns.add(widen<complex::PowOp>, /*benefit=*/2);
  patterns.add(widen<complex::SignOp>, /*benefit=*/2);
}
