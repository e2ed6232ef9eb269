//===- SizeRules.h - Finds the sizes of tensors and integers --------------===//

#ifndef DISC_RAL_ANALYSIS_SIZERULES_H
#define DISC_RAL_ANALYSIS_SIZERULES_H

#include "disc-ral/Analysis/Sizes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <set>

namespace mlir::disc_ral {

/// Works out what each op says about sizes. It must be shown the ops in order,
/// and changes none.
class SizeRules {
public:
  explicit SizeRules(Sizes &sizes) : sizes(sizes) {}

  /// Gives the arguments their unknowns. They come first, so that other sizes
  /// are expressed in them.
  void addArguments(func::FuncOp function);

  /// Whether `op` is a `dim`, or an `arith` op that makes one integer.
  static bool isIntegerOp(Operation *op);
  /// The polynomial of such an op's result, where an i1 is 0 or 1.
  std::optional<Size> evaluate(Operation *op);
  bool hasEarlyOperands(Operation *op);
  /// Gives the result of `op`, which has no polynomial, an unknown. Equal ops
  /// share theirs if they are early, and so at the start of the function.
  Size makeUnknown(Operation *op, bool isEarly);

  std::optional<bool> compare(arith::CmpIPredicate predicate, const Size &a,
                              const Size &b);
  /// Takes the early condition of `op` as true from now on. Returns false if it
  /// was known to be.
  bool assume(cf::AssertOp op);

  /// The shape that the operands give to `result`, whatever its type says.
  std::optional<Shape> inferShape(OpResult result);
  /// Records the shape of each ranked result of `op`, where it has a rule.
  void addShapes(Operation *op);

private:
  std::optional<Size> findPolynomial(Operation *op);
  std::optional<Shape> findShape(Value value);

  Sizes &sizes;
  /// Early ops that have no polynomial, by name and operands.
  std::map<std::pair<StringRef, Shape>, Size> opaque;
  std::set<std::tuple<arith::CmpIPredicate, Size, Size>> asserted;
};

/// The sizes that a `tensor.reshape` takes, if `shape` plainly lists them.
std::optional<SmallVector<OpFoldResult>> getListedSizes(Value shape);

/// The sizes of `function`. It learns from the assertions ahead of the first op
/// on tensors, which is where `disc-tensor-simplify-sizes` leaves them.
Sizes inferSizes(func::FuncOp function);

} // namespace mlir::disc_ral

#endif // DISC_RAL_ANALYSIS_SIZERULES_H
