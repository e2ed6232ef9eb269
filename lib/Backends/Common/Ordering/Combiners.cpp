//===- Combiners.cpp - The arithmetic of scans and scatters ---------------===//

#include "Combiners.h"

using namespace mlir;
using namespace mlir::disc_ral;
using namespace mlir::disc_ral::ordering;

static Expr logAddExp(Routine &r, Expr a, Expr b) {
  Expr high = r.make<arith::MaximumFOp>(a, b);
  Expr low = r.make<arith::MinimumFOp>(a, b);
  // The difference of two equal infinities is a NaN.
  Expr isTie = r.make<arith::CmpFOp>(arith::CmpFPredicate::OEQ, low, high);
  Expr gap =
      select(isTie, r.real(a.getType(), 0), r.make<arith::SubFOp>(low, high));
  return r.make<arith::AddFOp>(high,
                               r.make<math::Log1pOp>(r.make<math::ExpOp>(gap)));
}

Expr ordering::combine(Combiner combiner, Expr a, Expr b) {
  Routine &r = *a.routine;
  bool isFloat = isa<FloatType>(a.getType());
  switch (combiner) {
  case Combiner::add:
    return isFloat ? r.make<arith::AddFOp>(a, b) : a + b;
  case Combiner::mul:
    return isFloat ? r.make<arith::MulFOp>(a, b) : a * b;
  case Combiner::max:
    return isFloat ? r.make<arith::MaximumFOp>(a, b) : max(a, b);
  case Combiner::min:
    return isFloat ? r.make<arith::MinimumFOp>(a, b) : min(a, b);
  case Combiner::umax:
    return r.make<arith::MaxUIOp>(a, b);
  case Combiner::umin:
    return r.make<arith::MinUIOp>(a, b);
  case Combiner::logaddexp:
    return logAddExp(r, a, b);
  }
  llvm_unreachable("each combiner has a case");
}

Expr ordering::getNeutral(Routine &r, Combiner combiner, Type type) {
  bool isFloat = isa<FloatType>(type);
  unsigned width = type.getIntOrFloatBitWidth();
  auto either = [&](double real, int64_t integer) {
    return isFloat ? r.real(type, real) : r.integer(type, integer);
  };
  switch (combiner) {
  case Combiner::add:
  case Combiner::umax:
    return either(-0.0, 0);
  case Combiner::mul:
    return either(1, 1);
  case Combiner::max:
  case Combiner::logaddexp:
    return either(-INFINITY, llvm::minIntN(width));
  case Combiner::min:
    return either(INFINITY, llvm::maxIntN(width));
  case Combiner::umin:
    return r.integer(type, -1);
  }
  llvm_unreachable("each combiner has a case");
}
