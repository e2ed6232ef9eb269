//===- Elements.h - Computes one element of a tensor ----------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_ELEMENTS_H
#define DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_ELEMENTS_H

#include "KernelEmitter.h"

namespace mlir::disc_ral {

/// Computes elements of nodes, for the kernel that stores `root`. A thread does
/// each reduction alone, unless a subclass knows better.
class Elements {
public:
  Elements(KernelEmitter &e, Node &root) : e(e), graph(e.graph), root(root) {}
  virtual ~Elements() = default;

  Value get(Node &node, ArrayRef<Value> indices);
  /// From now on, every element of `node` is `value`.
  void supply(Node &node, Value value) { supplied = {&node, value}; }
  /// Whether the elements of `node` come from a buffer.
  bool isLoaded(const Node &node) const {
    return node.view.base->isStored && node.view.base != &root;
  }

  /// The indices of the element that `operand` gives at the point `loops`.
  Values getIndices(OpOperand &operand, ArrayRef<Value> loops);
  /// The first point of the loops that make an element of the generic `node`.
  Values getLoops(Node &node, ArrayRef<Value> indices);

  // The steps of a reduction. A sum of narrow floats runs in f32.
  Type getRunningType(const Node &node) const;
  Values getInitial(Node &node, ArrayRef<Value> loops);
  Values accumulate(linalg::GenericOp op, ArrayRef<Value> loops,
                    ValueRange running);
  /// What a thread starts its share of a reduction with, if that has a
  /// combiner.
  Value getNeutral(const Node &node);
  /// The element of such a reduction, whose terms have been combined in
  /// `total`.
  Value finish(Node &node, ArrayRef<Value> loops, Value total);

  /// Whether a tensor whose elements are all one constant is not read.
  bool knowsSplats = true;

protected:
  /// Loads or computes an element that is not known yet.
  virtual Value produce(Node &node, ArrayRef<Value> indices);
  /// Runs `step` at each point of the `reduced` loops, one after the other.
  Values reduce(linalg::GenericOp op, ArrayRef<unsigned> reduced, Values &loops,
                ValueRange running, function_ref<Values(ValueRange)> step);

  KernelEmitter &e;
  Graph &graph;
  Node &root;

private:
  Value computeGeneric(Node &node, ArrayRef<Value> indices);
  Value read(OpOperand &operand, ArrayRef<Value> loops);
  Values runGeneric(linalg::GenericOp op, ArrayRef<Value> loops,
                    ValueRange outputs);
  /// Runs the body of a pad or a generate op.
  Value runAt(Region &body, ArrayRef<Value> indices);
  Values run(Block &body, ValueRange arguments, ArrayRef<Value> loops);
  void runOnce(Operation &op, ValueRange operands, IRMapping &mapping);
  Value gather(tensor::ExtractOp op, ArrayRef<Value> indices);
  bool canGuard(const Node &node, unsigned depth = 0);
  Value pad(tensor::PadOp op, ArrayRef<Value> indices);
  Value concatenate(ValueRange inputs, unsigned dimension, Values indices);

  std::pair<Node *, Value> supplied;
};

/// `number` in `type`, which is as much a float or an integer as it is.
Value convert(KernelEmitter &e, Value number, Type type,
              bool isUnsigned = false);

Value multiplyAdd(KernelEmitter &e, Value a, Value b, Value sum);

/// The place in the source of `op` of its element at `indices`, and whether
/// it lies inside that. The second is null if it always does.
std::pair<Values, Value> unpad(KernelEmitter &e, tensor::PadOp op,
                               ArrayRef<Value> indices);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_ELEMENTS_H
