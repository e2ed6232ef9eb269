//===- Math.cpp - Math that LLVM cannot compile for every type ------------===//

#include "Expand.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::disc_ral;

/// Square and multiply, over every bit, so that it serves vectors too.
static Value createIntegerPower(ImplicitLocOpBuilder &b, math::IPowIOp op) {
  Type type = op.getType();
  auto constant = [&](int64_t value) {
    return createScalarOrSplatConstant(b, b.getLoc(), type, value);
  };
  Value zero = constant(0), one = constant(1);
  auto compare = [&](arith::CmpIPredicate predicate, Value lhs, Value rhs) {
    return arith::CmpIOp::create(b, predicate, lhs, rhs);
  };
  auto loop = scf::ForOp::create(
      b, arith::ConstantIndexOp::create(b, 0),
      arith::ConstantIndexOp::create(
          b, getElementTypeOrSelf(type).getIntOrFloatBitWidth()),
      arith::ConstantIndexOp::create(b, 1),
      ValueRange{one, op.getLhs(), op.getRhs()},
      [&](OpBuilder &, Location, Value, ValueRange state) {
        Value result = state[0], base = state[1], exponent = state[2];
        Value odd = compare(arith::CmpIPredicate::ne,
                            arith::AndIOp::create(b, exponent, one), zero);
        scf::YieldOp::create(
            b, ValueRange{
                   arith::SelectOp::create(
                       b, odd, arith::MulIOp::create(b, result, base), result),
                   arith::MulIOp::create(b, base, base),
                   arith::ShRUIOp::create(b, exponent, one)});
      });
  // With a negative exponent, only the powers of 1 and -1 are not zero.
  Value vanishes = arith::AndIOp::create(
      b, compare(arith::CmpIPredicate::slt, op.getRhs(), zero),
      compare(arith::CmpIPredicate::ne, math::AbsIOp::create(b, op.getLhs()),
              one));
  return arith::SelectOp::create(b, vanishes, zero, loop.getResult(0));
}

/// LLVM's powi takes one i32 exponent, and needs a helper library.
static Value createFloatPower(ImplicitLocOpBuilder &b, math::FPowIOp op) {
  Type wide = b.getF64Type();
  if (auto vector = dyn_cast<VectorType>(op.getType()))
    wide = vector.clone(wide);
  bool narrow = op.getType() != wide;
  Value base = op.getLhs();
  if (narrow)
    base = arith::ExtFOp::create(b, wide, base);
  Value exponent = op.getRhs();
  Value power =
      math::PowFOp::create(b, base, arith::SIToFPOp::create(b, wide, exponent));
  // As a double, a large exponent is always even.
  if (getElementTypeOrSelf(exponent).getIntOrFloatBitWidth() > 53) {
    Value one =
        createScalarOrSplatConstant(b, b.getLoc(), exponent.getType(), 1);
    Value odd =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                              arith::AndIOp::create(b, exponent, one), one);
    power = arith::SelectOp::create(
        b, odd, math::CopySignOp::create(b, power, base), power);
  }
  return narrow ? arith::TruncFOp::create(b, op.getType(), power) : power;
}

void disc_ral::expandMath(Operation *op) {
  if (!isa<math::ClampFOp, math::IPowIOp, math::FPowIOp, math::SincosOp>(op))
    return;
  Type type = op->getResult(0).getType();
  Type element = getElementTypeOrSelf(type);
  if (isa<TensorType>(type) || !element.isIntOrFloat() ||
      (isa<FloatType>(element) && element.getIntOrFloatBitWidth() > 64))
    return;

  ImplicitLocOpBuilder b(op->getLoc(), op);
  SmallVector<Value> results;
  // Upstream's clamp has its bounds swapped, and always gives the upper one.
  if (auto clamp = dyn_cast<math::ClampFOp>(op))
    results = {arith::MinimumFOp::create(
        b, arith::MaximumFOp::create(b, clamp.getValue(), clamp.getMin()),
        clamp.getMax())};
  else if (auto power = dyn_cast<math::IPowIOp>(op))
    results = {createIntegerPower(b, power)};
  else if (auto power = dyn_cast<math::FPowIOp>(op))
    results = {createFloatPower(b, power)};
  else
    results = {math::SinOp::create(b, op->getOperand(0)),
               math::CosOp::create(b, op->getOperand(0))};
  op->replaceAllUsesWith(results);
  op->erase();
}
