//===- Complex.cpp - Complex ops on their real parts ----------------------===//

#include "mlir/Dialect/Complex/IR/Complex.h"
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

// A conversion does not apply a pattern to its own result, so the ops that the
// patterns below make anew go to upstream.

static Value createFloat(ImplicitLocOpBuilder &b, Value like, double value) {
  return arith::ConstantOp::create(b, b.getFloatAttr(like.getType(), value));
}

/// In f64 there is no wider type, so operands near the largest number are
/// quartered. That changes only a logarithm.
template <typename Op>
static LogicalResult shrink(Op op, PatternRewriter &rewriter) {
  auto type = cast<ComplexType>(op.getType());
  if (!type.getElementType().isF64() ||
      arith::bitEnumContainsAny(op.getFastmath(), arith::FastMathFlags::ninf))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<Value> parts, operands;
  for (Value z : op->getOperands())
    parts.append({complex::ReOp::create(b, z), complex::ImOp::create(b, z)});
  auto constant = [&](double value) { return createFloat(b, parts[0], value); };
  Value largest = constant(0);
  for (Value part : parts)
    largest =
        arith::MaxNumFOp::create(b, largest, math::AbsFOp::create(b, part));
  Value isHuge = arith::CmpFOp::create(b, arith::CmpFPredicate::OGT, largest,
                                       constant(0x1p1022));
  Value scale = arith::SelectOp::create(b, isHuge, constant(0.25), constant(1));
  for (Value &part : parts)
    part = arith::MulFOp::create(b, part, scale);
  for (size_t at = 0; at < parts.size(); at += 2)
    operands.push_back(
        complex::CreateOp::create(b, type, parts[at], parts[at + 1]));
  Value result = Op::create(b, type, operands, op.getProperties());
  if constexpr (std::is_same_v<Op, complex::LogOp>) {
    Value lost = arith::SelectOp::create(
        b, isHuge, constant(2 * llvm::numbers::ln2), constant(0));
    Value real =
        arith::AddFOp::create(b, complex::ReOp::create(b, result), lost);
    result = complex::CreateOp::create(b, type, real,
                                       complex::ImOp::create(b, result));
  }
  rewriter.replaceOp(op, result);
  return success();
}

/// Upstream's denominator cancels near a pole. Ours is a sum of squares.
/// tan is tanh with the parts swapped, before and after.
template <typename Op>
static LogicalResult lowerTangent(Op op, PatternRewriter &rewriter) {
  constexpr bool swaps = std::is_same_v<Op, complex::TanOp>;
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value z = convertParts(b, op.getComplex(), ComplexType::get(b.getF64Type()));
  Value x = complex::ReOp::create(b, z), y = complex::ImOp::create(b, z);
  if (swaps)
    std::swap(x, y);
  auto constant = [&](double value) { return createFloat(b, x, value); };
  auto times = [&](Value left, Value right) -> Value {
    return arith::MulFOp::create(b, left, right);
  };
  // Past this, sinh's square would overflow, and the real part is one.
  Value near = math::ClampFOp::create(b, x, constant(-350), constant(350));
  Value isFar = arith::CmpFOp::create(b, arith::CmpFPredicate::ONE, near, x);
  Value sinh = math::SinhOp::create(b, near), cos = math::CosOp::create(b, y);
  Value below = arith::AddFOp::create(b, times(sinh, sinh), times(cos, cos));
  Value real = arith::DivFOp::create(
      b, times(sinh, math::CoshOp::create(b, near)), below);
  Value imaginary =
      arith::DivFOp::create(b, times(math::SinOp::create(b, y), cos), below);
  real = arith::SelectOp::create(
      b, isFar, math::CopySignOp::create(b, constant(1), x), real);
  imaginary = arith::SelectOp::create(
      b, isFar, math::CopySignOp::create(b, constant(0), imaginary), imaginary);
  if (swaps)
    std::swap(real, imaginary);
  z = complex::CreateOp::create(b, z.getType(), real, imaginary);
  rewriter.replaceOp(op, convertParts(b, z, op.getType()));
  return success();
}

/// Upstream's formula cancels near -1, where the sum with one is exact.
static LogicalResult lowerLog1p(complex::Log1pOp op,
                                PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value real = complex::ReOp::create(b, op.getComplex());
  Value shifted = arith::AddFOp::create(b, real, createFloat(b, real, 1));
  Value sum = complex::CreateOp::create(
      b, op.getType(), shifted, complex::ImOp::create(b, op.getComplex()));
  Value isFar = arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, real,
                                      createFloat(b, real, -0.5));
  Value far = complex::LogOp::create(b, sum, op.getFastmath());
  Value near = b.clone(*op)->getResult(0);
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, isFar, far, near);
  return success();
}

/// Upstream makes a NaN of zero to a power that is not real.
static LogicalResult lowerPower(complex::PowOp op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value real = complex::ReOp::create(b, op.getRhs());
  Value zero = createFloat(b, real, 0);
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
  patterns.add(lowerTangent<complex::TanOp>, /*benefit=*/2);
  patterns.add(lowerTangent<complex::TanhOp>, /*benefit=*/2);
  patterns.add(lowerPower, /*benefit=*/3);
  patterns.add(lowerLog1p, /*benefit=*/2);
  patterns.add(shrink<complex::DivOp>, /*benefit=*/2);
  patterns.add(shrink<complex::LogOp>, /*benefit=*/2);
  patterns.add(shrink<complex::SignOp>, /*benefit=*/2);
  patterns.add(widen<complex::Atan2Op>, /*benefit=*/2);
  patterns.add(widen<complex::DivOp>, /*benefit=*/2);
  patterns.add(widen<complex::Expm1Op>, /*benefit=*/2);
  patterns.add(widen<complex::LogOp>, /*benefit=*/2);
  patterns.add(widen<complex::PowOp>, /*benefit=*/2);
  patterns.add(widen<complex::SignOp>, /*benefit=*/2);
}
