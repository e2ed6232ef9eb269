//===- Sizes.cpp - Sizes as polynomials -----------------------------------===//

#include "disc-ral/Analysis/Sizes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <numeric>

using namespace mlir;
using namespace mlir::disc_ral;

/// With a factor beyond this, a polynomial might wrap.
static constexpr int64_t kMaxSmallFactor = int64_t{1} << 32;

void Size::add(const Product &product, int64_t factor) {
  if (factor == 0)
    return;
  int64_t &sum = terms[product];
  sum = uint64_t(sum) + factor;
  if (sum == 0)
    terms.erase(product);
}

Size Size::term(const Product &product, int64_t factor) {
  Size size;
  size.add(product, factor);
  return size;
}

std::optional<int64_t> Size::getConstant() const {
  if (terms.empty())
    return 0;
  if (terms.size() == 1 && terms.begin()->first.empty())
    return terms.begin()->second;
  return std::nullopt;
}

std::optional<Size> Size::divide(const Size &divisor) const {
  if (divisor == 0)
    return std::nullopt;
  // Long division, which takes a step for each term of the quotient.
  auto getLeading = [](const Size &size) {
    return llvm::max_element(size.terms, [](const auto &a, const auto &b) {
      return std::pair(a.first.size(), a.first) <
             std::pair(b.first.size(), b.first);
    });
  };
  const auto &[by, byFactor] = *getLeading(divisor);
  Size quotient, rest = *this;
  for (int steps = 0; rest != 0; ++steps) {
    auto [product, factor] = *getLeading(rest);
    if (steps == 16 || factor == INT64_MIN || factor % byFactor != 0 ||
        !llvm::includes(product, by))
      return std::nullopt;
    Product left;
    std::set_difference(product.begin(), product.end(), by.begin(), by.end(),
                        std::back_inserter(left));
    Size part = term(left, factor / byFactor);
    quotient = quotient + part;
    rest = rest - part * divisor;
  }
  return quotient;
}

Size disc_ral::operator+(Size a, const Size &b) {
  for (const auto &[product, factor] : b.terms)
    a.add(product, factor);
  return a;
}

Size disc_ral::operator*(const Size &a, const Size &b) {
  Size result;
  for (const auto &[left, leftFactor] : a.terms) {
    for (const auto &[right, rightFactor] : b.terms) {
      Size::Product both;
      std::merge(left.begin(), left.end(), right.begin(), right.end(),
                 std::back_inserter(both));
      result.add(both, uint64_t(leftFactor) * rightFactor);
    }
  }
  return result;
}

Size disc_ral::product(ArrayRef<Size> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Size(1),
                         std::multiplies<>());
}

SmallVector<ReshapeGroup> disc_ral::matchReshape(ArrayRef<Size> from,
                                                 ArrayRef<Size> to) {
  auto findNext = [&](unsigned i, unsigned j) -> ReshapeGroup {
    unsigned left = from.size() - i, right = to.size() - j;
    for (unsigned total = 1; total < left + right; ++total)
      for (unsigned a = total > right ? total - right : 0;
           a <= std::min(total, left); ++a)
        if (product(from.slice(i, a)) == product(to.slice(j, total - a)))
          return {i, a, j, total - a};
    return {i, left, j, right};
  };
  SmallVector<ReshapeGroup> groups;
  for (unsigned i = 0, j = 0; i < from.size() || j < to.size();) {
    groups.push_back(findNext(i, j));
    i += groups.back().numFrom;
    j += groups.back().numTo;
  }
  return groups;
}

Size Sizes::add(Unknown unknown) {
  unknowns.push_back(std::move(unknown));
  return Size::term({unsigned(unknowns.size() - 1)}, 1);
}

Size Sizes::resolve(const Size &size) const {
  if (llvm::none_of(size.getTerms(), [&](const auto &term) {
        return llvm::any_of(term.first, [&](unsigned index) {
          return unknowns[index].equals.has_value();
        });
      }))
    return size;
  Size sum;
  for (const auto &[product, factor] : size.getTerms()) {
    Size term = factor;
    for (unsigned index : product) {
      const std::optional<Size> &equals = unknowns[index].equals;
      term = term * (equals ? resolve(*equals) : Size::term({index}, 1));
    }
    sum = sum + term;
  }
  return sum;
}

void Sizes::learnZero(const Size &difference) {
  std::optional<unsigned> latest;
  for (const auto &term : difference.getTerms())
    if (!term.first.empty())
      latest = std::max(latest.value_or(0), term.first.back());
  if (!latest)
    return;
  auto alone = difference.getTerms().find({*latest});
  if (alone == difference.getTerms().end())
    return;
  Size rest = difference - Size::term({*latest}, alone->second);
  if (llvm::none_of(rest.getTerms(), [&](const auto &term) {
        return llvm::is_contained(term.first, *latest);
      }))
    unknowns[*latest].equals = rest.divide(-alone->second);
}

Size Sizes::get(OpFoldResult integer) {
  if (std::optional<int64_t> constant = getConstantIntValue(integer))
    return *constant;
  auto value = cast<Value>(integer);
  if (!integers.contains(value)) {
    Unknown unknown;
    unknown.value = value;
    set(value, add(unknown));
  }
  return resolve(integers.at(value));
}

Shape Sizes::getShape(Value tensor) {
  if (!shapes.contains(tensor)) {
    Shape shape;
    Unknown unknown;
    unknown.value = tensor;
    unknown.isSmall = unknown.isNonNegative = true;
    unknown.isEarly = isa<BlockArgument>(tensor) &&
                      tensor.getParentBlock()->isEntryBlock() &&
                      isa<func::FuncOp>(tensor.getParentBlock()->getParentOp());
    for (int64_t size : cast<RankedTensorType>(tensor.getType()).getShape()) {
      unknown.dimension = shape.size();
      shape.push_back(ShapedType::isDynamic(size) ? add(unknown) : size);
    }
    setShape(tensor, shape);
  }
  // With a negative size, an assertion has ended the run.
  return llvm::map_to_vector<4>(shapes.at(tensor), [&](const Size &given) {
    Size size = resolve(given);
    return size.getConstant().value_or(0) < 0 ? 0 : size;
  });
}

Size Sizes::ceilDiv(const Size &dividend, int64_t divisor) {
  if (std::optional<int64_t> constant = dividend.getConstant())
    return llvm::divideCeilSigned(*constant, divisor);
  if (std::optional<Size> exact = dividend.divide(divisor))
    return *exact;
  auto [found, added] = quotients.try_emplace({dividend, divisor});
  if (added) {
    Unknown unknown;
    unknown.dividend = dividend;
    unknown.divisor = divisor;
    unknown.isSmall = unknown.isNonNegative = isNonNegative(dividend);
    found->second = add(unknown);
  }
  return found->second;
}

bool Sizes::allUnknowns(const Size &size, bool Unknown::*property) const {
  for (const auto &term : size.getTerms())
    for (unsigned index : term.first)
      if (!(unknowns[index].*property))
        return false;
  return true;
}

bool Sizes::isSmall(const Size &size) const {
  return allUnknowns(size, &Unknown::isSmall) &&
         llvm::all_of(size.getTerms(), [](const auto &term) {
           return llvm::AbsoluteValue(term.second) <= kMaxSmallFactor;
         });
}

bool Sizes::isEarly(const Size &size) const {
  return allUnknowns(size, &Unknown::isEarly);
}

bool Sizes::isNonNegative(const Size &size) const {
  return (size.getConstant() || isSmall(size)) &&
         allUnknowns(size, &Unknown::isNonNegative) &&
         llvm::all_of(size.getTerms(),
                      [](const auto &term) { return term.second > 0; });
}

Value Sizes::emitUnknown(ImplicitLocOpBuilder &b, unsigned index) const {
  const Unknown &unknown = unknowns[index];
  if (!unknown.value)
    return arith::DivUIOp::create(
        b, emit(b, unknown.dividend + (unknown.divisor - 1)),
        emit(b, unknown.divisor));
  if (unknown.dimension)
    return tensor::DimOp::create(b, unknown.value, *unknown.dimension);
  if (unknown.value.getType().isIndex())
    return unknown.value;
  return arith::IndexCastOp::create(b, b.getIndexType(), unknown.value);
}

Value Sizes::emit(ImplicitLocOpBuilder &b, const Size &size,
                  function_ref<Value(const Size &)> getUnknown) const {
  Value sum;
  for (const auto &[product, factor] : size.getTerms()) {
    Value term;
    if (factor != 1 || product.empty())
      term = arith::ConstantIndexOp::create(b, factor);
    for (unsigned index : product) {
      Value next = getUnknown ? getUnknown(Size::term({index}, 1))
                              : emitUnknown(b, index);
      term = term ? arith::MulIOp::create(b, next, term) : next;
    }
    sum = sum ? arith::AddIOp::create(b, term, sum) : term;
  }
  return sum ? sum : arith::ConstantIndexOp::create(b, 0);
}
