//===- Activations.cpp - Recognises activation functions ------------------===//

#include "Constants.h"
#include "Library.h"

using namespace mlir;
using namespace mlir::disc_ral;

namespace {
/// Reads a chain of elementwise ops as one scalar expression in `x`.
class Matcher {
public:
  Matcher(Graph &graph, ArrayRef<Node *> chain, Type half)
      : graph(graph), chain(chain), x(*chain.front()), half(half) {}
  bool isX(Value value) { return resolve(value) == x.value; }
  std::optional<Activation::Nan> matchRelu(Value value);
  StringRef matchSmooth(Value value);

private:
  /// `coefficient` times the `factors`, divided by the `divisors`.
  struct Product {
    double coefficient = 1;
    SmallVector<Value> factors, divisors;
  };

  Value resolve(Value value);
  std::optional<double> getConstant(Value value);
  template <typename Op>
  Op getOp(Value value) {
    return value ? resolve(value).getDefiningOp<Op>() : nullptr;
  }
  void multiply(Product &product, Value value);
  bool isMultipleOfX(Value value, double coefficient);
  /// `y`, if `value` is `1 + y`.
  Value subtractOne(Value value);

  Graph &graph;
  ArrayRef<Node *> chain;
  Node &x;
  Type half;
};
} // namespace

/// Whether `op` converts between `half` and f32 as a store or a load would.
static bool convertsHalf(Operation *op, Type half) {
  if (auto widening = dyn_cast_or_null<arith::ExtFOp>(op))
    return widening.getIn().getType() == half && widening.getType().isF32();
  auto rounding = dyn_cast_or_null<arith::TruncFOp>(op);
  return rounding && rounding.getIn().getType().isF32() &&
         rounding.getType() == half && !rounding.getRoundingmode();
}

/// The op that computes `value`, or the tensor that it is an element of.
Value Matcher::resolve(Value value) {
  while (value != x.value) {
    if (isa<TensorType>(value.getType())) {
      Operation *op = value.getDefiningOp();
      if (!llvm::is_contained(chain, &graph[value]))
        return value;
      value = isReshape(op) ? op->getOperand(0)
                            : op->getRegion(0).front().back().getOperand(0);
      continue;
    }
    if (Operation *op = value.getDefiningOp(); convertsHalf(op, half)) {
      value = op->getOperand(0);
      continue;
    }
    auto argument = dyn_cast<BlockArgument>(value);
    auto op =
        dyn_cast<linalg::GenericOp>(value.getParentBlock()->getParentOp());
    if (!argument || !op)
      return value;
    value = op.getMatchingOpOperand(argument)->get();
  }
  return value;
}

std::optional<double> Matcher::getConstant(Value value) {
  value = resolve(value);
  FloatAttr constant;
  if (isa<TensorType>(value.getType()))
    constant = dyn_cast_or_null<FloatAttr>(getSplat(graph, graph[value]));
  else
    matchPattern(value, m_Constant(&constant));
  return constant ? std::optional(constant.getValueAsDouble()) : std::nullopt;
}

void Matcher::multiply(Product &product, Value value) {
  if (std::optional<double> constant = getConstant(value)) {
    product.coefficient *= *constant;
  } else if (auto negation = getOp<arith::NegFOp>(value)) {
    product.coefficient = -product.coefficient;
    multiply(product, negation.getOperand());
  } else if (auto times = getOp<arith::MulFOp>(value);
             times && product.factors.size() < 4) {
    multiply(product, times.getLhs());
    multiply(product, times.getRhs());
  } else if (auto quotient = getOp<arith::DivFOp>(value)) {
    multiply(product, quotient.getLhs());
    if (std::optional<double> divisor = getConstant(quotient.getRhs()))
      product.coefficient /= *divisor;
    else
      product.divisors.push_back(quotient.getRhs());
  } else {
    product.factors.push_back(value);
  }
}

bool Matcher::isMultipleOfX(Value value, double coefficient) {
  Product product;
  multiply(product, value);
  return product.divisors.empty() && product.factors.size() == 1 &&
         isX(product.factors[0]) &&
         std::abs(product.coefficient - coefficient) < 1e-6;
}

Value Matcher::subtractOne(Value value) {
  auto sum = getOp<arith::AddFOp>(value);
  if (sum && getConstant(sum.getLhs()) == 1)
    return sum.getRhs();
  return sum && getConstant(sum.getRhs()) == 1 ? sum.getLhs() : Value();
}

std::optional<Activation::Nan> Matcher::matchRelu(Value value) {
  using Nan = Activation::Nan;
  auto isXAndZero = [&](Value a, Value b) {
    return isX(a) && getConstant(b) == 0;
  };
  auto getNan = [](Operation *op, bool keeps) {
    using Flags = arith::FastMathFlags;
    auto given = cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr();
    if (given && bitEnumContainsAll(given.getValue(),
                                    Flags::nnan | Flags::ninf | Flags::nsz))
      return Nan::Anything;
    return keeps ? Nan::Keep : Nan::Zero;
  };
  Operation *op = resolve(value).getDefiningOp();
  if (isa_and_present<arith::MaximumFOp, arith::MaxNumFOp>(op) &&
      (isXAndZero(op->getOperand(0), op->getOperand(1)) ||
       isXAndZero(op->getOperand(1), op->getOperand(0))))
    return getNan(op, isa<arith::MaximumFOp>(op));

  using Predicate = arith::CmpFPredicate;
  auto choice = getOp<arith::SelectOp>(value);
  auto test = choice ? getOp<arith::CmpFOp>(choice.getCondition()) : nullptr;
  if (test && isXAndZero(choice.getTrueValue(), choice.getFalseValue()) &&
      isXAndZero(test.getLhs(), test.getRhs()) &&
      llvm::is_contained({Predicate::UGT, Predicate::OGT}, test.getPredicate()))
    return getNan(test, test.getPredicate() == Predicate::UGT);
  return std::nullopt;
}

StringRef Matcher::matchSmooth(Value value) {
  Product product;
  multiply(product, value);
  auto *own = llvm::find_if(product.factors, [&](Value v) { return isX(v); });
  if (own == product.factors.end())
    return "";
  product.factors.erase(own);
  if (product.factors.size() + product.divisors.size() != 1)
    return "";
  if (product.divisors.empty()) {
    auto erf = getOp<math::ErfOp>(subtractOne(product.factors[0]));
    // With AVX-512, oneDNN's GELU makes a NaN of an infinity.
    return erf && product.coefficient == 0.5 &&
                   bitEnumContainsAll(erf.getFastmath(),
                                      arith::FastMathFlags::ninf) &&
                   isMultipleOfX(erf.getOperand(), llvm::numbers::inv_sqrt2)
               ? "gelu"
               : "";
  }
  auto exp = getOp<math::ExpOp>(subtractOne(product.divisors[0]));
  return exp && product.coefficient == 1 && isMultipleOfX(exp.getOperand(), -1)
             ? "silu"
             : "";
}

Activation disc_ral::matchActivation(Graph &graph, ArrayRef<Node *> chain,
                                     Type half) {
  Matcher matcher(graph, chain, half);
  Value value = chain.back()->value;
  if (std::optional<Activation::Nan> nan = matcher.matchRelu(value))
    return {"relu", *nan};
  if (half)
    return {matcher.isX(value) ? "none" : ""};
  return {matcher.matchSmooth(value)};
}
