//===- Shapes.h - How values differ across the lanes of a warp ------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SHAPES_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SHAPES_H

#include "ScalarKernel.h"

namespace mlir::disc_ral {

/// How a value differs across the active lanes of a warp.
struct Shape {
  enum Kind {
    /// Poison, which fits any shape.
    Undefined,
    /// Lane i holds `base + i * stride`, wrapping as its type does.
    Linear,
    Varying,
  };

  static Shape uniform(bool perBlock = false) {
    return {Linear, 0, false, perBlock};
  }
  static Shape linear(std::optional<int64_t> stride) {
    return {Linear, stride};
  }
  static Shape varying() { return {Varying}; }

  bool isUniform() const { return kind == Linear && stride == 0 && !guarded; }
  bool isExact() const { return kind == Linear && !guarded; }
  bool operator==(const Shape &other) const {
    return std::tie(kind, stride, guarded, perBlock) ==
           std::tie(other.kind, other.stride, other.guarded, other.perBlock);
  }

  Kind kind = Undefined;
  /// None if it is the same for the warp but known only at run time.
  std::optional<int64_t> stride = std::nullopt;
  /// Linear only while a scalar test holds. `i < n` is uniform unless the warp
  /// straddles `n`, and `i % n` is linear unless it straddles a multiple.
  bool guarded = false;
  /// The same in every warp of the block.
  bool perBlock = false;
};

/// How a pure op's linear result follows from its linear operands. One operand,
/// the moving one, has a stride in each rule from Scale to Equality.
enum class Rule {
  /// Nothing has a stride.
  Uniform,
  /// The op is applied to the strides too: add, sub and addresses.
  Sum,
  /// mul and shl.
  Scale,
  /// The stride stays: trunc, freeze.
  Same,
  /// sext and zext: linear unless the lanes wrap.
  Extend,
  /// Monotone, so uniform if its ends agree: comparisons, div, shr.
  Step,
  /// Linear if its ends are as far apart as before: rem, masks, min, max.
  Slope,
  /// eq and ne: uniform if the lanes pass the other operand by.
  Equality,
  /// A select whose condition has no stride.
  Choice,
};

/// Finds the shape of every value of a kernel.
class ShapeAnalysis {
public:
  /// `arguments` are the shapes of the kernel's arguments.
  ShapeAnalysis(Block &body, ArrayRef<Shape> arguments, unsigned width);

  Shape operator[](Value value) const { return shapes.lookup(value); }

  /// If there is a rule, `value` can be computed anywhere, from its operands.
  std::optional<Rule> getRule(Value value) const;

  /// Whether `op` is a barrier or has one inside.
  bool hasBarrier(Operation *op) const { return withBarrier.contains(op); }

  /// The first operand of `op` that has a stride.
  OpOperand &getMovingOperand(Operation *op) const;

  /// The shape of an operand, where poison is some uniform value.
  Shape getDefined(Value value) const;

private:
  void visit(Block &block);
  void visitIf(scf::IfOp op);
  void visitWhile(scf::WhileOp op);
  Shape getShapeWithEffects(Operation *op) const;
  std::optional<std::pair<Rule, Shape>> findRule(Operation *op) const;
  std::optional<std::pair<Rule, Shape>> findMonotoneRule(Operation *op) const;

  unsigned width;
  DenseMap<Value, Shape> shapes;
  DenseMap<Value, Rule> rules;
  DenseSet<Operation *> withBarrier;
};

/// Whether `op` gives each lane a function of that lane's operands, and has a
/// vector form.
bool isElementwise(Operation *op);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SHAPES_H
