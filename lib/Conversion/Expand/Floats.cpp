//===- Floats.cpp - Float ops that LLVM lacks or gets wrong ---------------===//

#include "Expand.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::disc_ral;
using Predicate = arith::CmpFPredicate;

static Type withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

/// LLVM takes a rounding mode as a fact about the environment, not as an order.
/// So round to nearest, and step to the neighbour where the mode says so.
static Value createRounding(ImplicitLocOpBuilder &b, arith::TruncFOp op) {
  using Mode = arith::RoundingMode;
  Mode mode = *op.getRoundingmode();
  Type narrow = op.getType(), wide = op.getIn().getType();
  Value nearest = arith::TruncFOp::create(b, narrow, op.getIn());
  if (mode == Mode::to_nearest_even)
    return nearest;

  Type bitsType = withElement(
      narrow,
      b.getIntegerType(getElementTypeOrSelf(narrow).getIntOrFloatBitWidth()));
  Value bits = arith::BitcastOp::create(b, bitsType, nearest);
  auto step = [&](int64_t by) -> Value {
    Value moved = arith::AddIOp::create(
        b, bits, createScalarOrSplatConstant(b, b.getLoc(), bitsType, by));
    return arith::BitcastOp::create(b, narrow, moved);
  };
  auto getSize = [&](Value value) -> Value {
    return math::AbsFOp::create(b, arith::ExtFOp::create(b, wide, value));
  };
  Value exact = math::AbsFOp::create(b, op.getIn()), rounded = getSize(nearest);
  Value down = arith::SelectOp::create(
      b, arith::CmpFOp::create(b, Predicate::OGT, rounded, exact), step(-1),
      nearest);
  if (mode == Mode::toward_zero)
    return down;
  Value up = arith::SelectOp::create(
      b, arith::CmpFOp::create(b, Predicate::OLT, rounded, exact), step(1),
      nearest);
  if (mode == Mode::to_nearest_away) {
    Value above = arith::SubFOp::create(b, getSize(up), exact);
    Value below = arith::SubFOp::create(b, exact, rounded);
    return arith::SelectOp::create(
        b, arith::CmpFOp::create(b, Predicate::OEQ, above, below), up, nearest);
  }
  Value grows = arith::CmpFOp::create(
      b, mode == Mode::upward ? Predicate::OGT : Predicate::OLT, op.getIn(),
      arith::ConstantOp::create(b, b.getZeroAttr(wide)));
  return arith::SelectOp::create(b, grows, up, down);
}

static Value createClassTest(ImplicitLocOpBuilder &b, Operation *op) {
  Value size = math::AbsFOp::create(b, op->getOperand(0));
  const llvm::fltSemantics &semantics =
      cast<FloatType>(getElementTypeOrSelf(size)).getFloatSemantics();
  auto compare = [&](Predicate predicate, const APFloat &bound) -> Value {
    return arith::CmpFOp::create(
        b, predicate, size,
        createScalarOrSplatConstant(b, b.getLoc(), size.getType(), bound));
  };
  if (isa<math::IsInfOp>(op))
    return compare(Predicate::OGT, APFloat::getLargest(semantics));
  Value finite = compare(Predicate::OLE, APFloat::getLargest(semantics));
  return arith::AndIOp::create(
      b, finite,
      compare(Predicate::OGE, APFloat::getSmallestNormalized(semantics)));
}

void disc_ral::expandFloatOp(Operation *op) {
  auto truncation = dyn_cast<arith::TruncFOp>(op);
  if (!(truncation && truncation.getRoundingmode()) &&
      !isa<math::IsInfOp, math::IsNormalOp>(op))
    return;
  if (isa<TensorType>(op->getResult(0).getType()))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  op->getResult(0).replaceAllUsesWith(truncation ? createRounding(b, truncation)
                                                 : createClassTest(b, op));
  op->erase();
}
