//===- Sizes.h - Sizes as polynomials -------------------------------------===//
//
// Fusion and the choice of layouts turn on whether two run-time sizes are
// equal. Importers hide that behind reshapes, divisions and selects, so each
// size is kept as a polynomial in a few unknowns, where equal sizes look the
// same.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_ANALYSIS_SIZES_H
#define DISC_RAL_ANALYSIS_SIZES_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

#include <map>

namespace mlir::disc_ral {

/// A polynomial in the unknowns of a `Sizes`. Its arithmetic wraps.
class Size {
public:
  /// Unknowns, in ascending order.
  using Product = SmallVector<unsigned, 3>;
  using Terms = std::map<Product, int64_t>;

  Size(int64_t constant = 0) { add({}, constant); }
  static Size term(const Product &product, int64_t factor);

  const Terms &getTerms() const { return terms; }
  std::optional<int64_t> getConstant() const;
  /// The quotient, if `divisor` plainly divides this.
  std::optional<Size> divide(const Size &divisor) const;

  friend Size operator+(Size a, const Size &b);
  friend Size operator*(const Size &a, const Size &b);
  friend Size operator-(const Size &a, const Size &b) { return a + b * -1; }
  friend bool operator==(const Size &a, const Size &b) {
    return a.terms == b.terms;
  }
  friend bool operator!=(const Size &a, const Size &b) { return !(a == b); }
  friend bool operator<(const Size &a, const Size &b) {
    return a.terms < b.terms;
  }

private:
  void add(const Product &product, int64_t factor);

  Terms terms;
};

Size operator+(Size a, const Size &b);
Size operator*(const Size &a, const Size &b);

using Shape = SmallVector<Size, 4>;

Size product(ArrayRef<Size> sizes);

/// Adjacent dimensions of two shapes that hold the same elements.
struct ReshapeGroup {
  unsigned from, numFrom, to, numTo;
};

/// Cuts a reshape into the smallest groups that are known to match.
SmallVector<ReshapeGroup> matchReshape(ArrayRef<Size> from, ArrayRef<Size> to);

/// The sizes of one function's tensors and integers.
class Sizes {
public:
  struct Unknown {
    /// An integer, or with `dimension` a tensor. Null for a quotient.
    Value value;
    std::optional<unsigned> dimension;
    /// Without a value: `dividend / divisor`, rounded up.
    Size dividend;
    int64_t divisor = 1;
    /// Made of dimensions alone, and so far from wrapping.
    bool isSmall = false;
    bool isNonNegative = false;
    /// Available once the function's arguments are.
    bool isEarly = false;
    std::optional<Size> equals;
  };

  Size add(Unknown unknown);
  /// `size`, with all that has been learnt.
  Size resolve(const Size &size) const;
  /// Uses that `difference` is zero, where that tells an unknown's value.
  void learnZero(const Size &difference);

  void set(Value integer, Size size) { integers[integer] = std::move(size); }
  Size get(OpFoldResult integer);
  void setShape(Value tensor, Shape shape) {
    shapes[tensor] = std::move(shape);
  }
  Shape getShape(Value tensor);
  Size ceilDiv(const Size &dividend, int64_t divisor);

  bool isSmall(const Size &size) const;
  bool isEarly(const Size &size) const;
  bool isNonNegative(const Size &size) const;

  /// Computes `size` as an index. `getUnknown` may supply its unknowns.
  Value emit(ImplicitLocOpBuilder &b, const Size &size,
             function_ref<Value(const Size &)> getUnknown = nullptr) const;

private:
  bool allUnknowns(const Size &size, bool Unknown::*property) const;
  Value emitUnknown(ImplicitLocOpBuilder &b, unsigned index) const;

  std::vector<Unknown> unknowns;
  DenseMap<Value, Size> integers;
  DenseMap<Value, Shape> shapes;
  std::map<std::pair<Size, int64_t>, Size> quotients;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_ANALYSIS_SIZES_H
