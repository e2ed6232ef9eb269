//===- Math.cpp - Math functions as inline code ---------------------------===//

#include "Lowering.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// erf(x) = x P(x^2) / Q(x^2) up to the limit, where both round to one. It is a
/// minimax fit, within 4e-7 of erf in f32, and takes a third of the
/// instructions of upstream's three pieces.
static constexpr float kErfLimit = 3.85F;
static constexpr float kErfNumerator[] = {2.1082576e-06F, 0.000285675895F,
                                          0.00367400819F, 0.0524799451F,
                                          0.187899604F,   1.12837911F};
static constexpr float kErfDenominator[] = {3.87317414e-05F, 0.0011455185F,
                                            0.0147850495F,   0.113129735F,
                                            0.499854565F,    1};

static LogicalResult approximateErf(math::ErfOp op, PatternRewriter &rewriter) {
  if (!op.getType().isF32())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  constexpr auto contract = arith::FastMathFlags::contract;
  auto constant = [&](float value) -> Value {
    return arith::ConstantOp::create(b, b.getF32FloatAttr(value));
  };
  // A NaN passes.
  auto clamp = [&](Value x, float limit) {
    for (auto [beyond, bound] :
         {std::pair(arith::CmpFPredicate::OLT, constant(-limit)),
          std::pair(arith::CmpFPredicate::OGT, constant(limit))})
      x = arith::SelectOp::create(b, arith::CmpFOp::create(b, beyond, x, bound),
                                  bound, x);
    return x;
  };

  Value x = op.getOperand();
  // A GELU divides by the root of two.
  if (auto quotient = x.getDefiningOp<arith::DivFOp>())
    if (FloatAttr divisor;
        matchPattern(quotient.getRhs(), m_Constant(&divisor)) &&
        std::isnormal(float(1 / divisor.getValueAsDouble())))
      x = arith::MulFOp::create(b, quotient.getLhs(),
                                constant(1 / divisor.getValueAsDouble()));
  // A little past the limit, so that the fit reaches one however it is rounded.
  x = clamp(x, kErfLimit + 0.25F);
  Value square = arith::MulFOp::create(b, x, x);
  auto evaluate = [&](ArrayRef<float> coefficients) {
    Value sum = constant(coefficients[0]);
    for (float coefficient : coefficients.drop_front())
      sum = arith::AddFOp::create(
          b, arith::MulFOp::create(b, sum, square, contract),
          constant(coefficient), contract);
    return sum;
  };
  Value numerator = arith::MulFOp::create(b, x, evaluate(kErfNumerator));
  rewriter.replaceOp(
      op,
      clamp(arith::DivFOp::create(b, numerator, evaluate(kErfDenominator)), 1));
  return success();
}

void disc_ral::simplifyMath(func::FuncOp function) {
  DenseSet<Operation *> exact;
  function.walk([&](math::FmaOp op) { exact.insert(op); });
  RewritePatternSet patterns(function.getContext());
  populateMathAlgebraicSimplificationPatterns(patterns);
  patterns.add(approximateErf, /*benefit=*/2);
  populatePolynomialApproximateErfPattern(patterns);
  populatePolynomialApproximateTanhPattern(patterns);
  (void)applyPatternsGreedily(function, std::move(patterns));
  // On a target without the instruction, `math.fma` is a call for each lane.
  function.walk([&](math::FmaOp op) {
    if (exact.contains(op))
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    constexpr auto contract = arith::FastMathFlags::contract;
    Value product = arith::MulFOp::create(b, op.getA(), op.getB(), contract);
    op.replaceAllUsesWith(
        arith::AddFOp::create(b, product, op.getC(), contract).getResult());
    op.erase();
  });
}
