//===- KernelEmitter.h - Builds the function of one kernel ----------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_KERNELEMITTER_H
#define DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_KERNELEMITTER_H

#include "Fusion.h"

namespace mlir::disc_ral {

using Values = SmallVector<Value>;

/// Builds a function that takes what it uses as arguments, after the buffer
/// that it fills. Index arithmetic is shared, and goes as far out as its
/// operands allow.
class KernelEmitter : public ImplicitLocOpBuilder {
public:
  /// A block that is being filled.
  struct Scope {
    Scope *parent;
    unsigned depth;
    /// Counts loops alone, since a branch guards its loop's indices.
    unsigned loops;
    /// New ops go before this.
    Operation *end;
    /// No element may be read ahead of this block.
    bool isPinned;
    /// The elements that were computed here, by node and indices, and the
    /// scalar ops, by op and operands.
    std::map<SmallVector<const void *>, Value> elements;
    /// Those of the outer blocks are computed anew.
    bool isSealed = false;
  };

  /// `caller` stands where the call will be.
  KernelEmitter(Fusion &fusion, ImplicitLocOpBuilder &caller);
  virtual ~KernelEmitter() = default;
  OwningOpRef<func::FuncOp> finish(StringRef name);
  /// What the caller must pass for the arguments after the first.
  ValueRange getOperands() const { return operands; }

  /// The function's own copy of a value of the caller's.
  Value capture(Value value);
  /// The flat buffer of a stored node, or of a new constant.
  Value getBuffer(Node &node);
  Value getBuffer(ElementsAttr constant);
  Value constant(TypedAttr value);
  /// As an argument, so that functions which differ only in it are equal.
  Value pass(TypedAttr value);

  /// A back end may count in another type than `index`. These convert.
  virtual Value toIndex(Value position) { return position; }
  virtual Value fromIndex(Value index) { return index; }

  /// Is told that positions may count up to `extent`.
  virtual void reach(const Size &extent) {}
  virtual Value index(int64_t value) { return constant(getIndexAttr(value)); }
  virtual Value size(const Size &size);
  virtual Value add(Value a, Value b) { return binary<arith::AddIOp>(a, b); }
  virtual Value sub(Value a, Value b) { return binary<arith::SubIOp>(a, b); }
  virtual Value mul(Value a, Value b) { return binary<arith::MulIOp>(a, b); }
  Value min(Value a, Value b) { return binary<arith::MinUIOp>(a, b); }
  Value max(Value a, Value b) { return binary<arith::MaxUIOp>(a, b); }
  virtual Value isBelow(Value a, Value b);
  /// Whether both conditions hold. A null one always does.
  Value both(Value a, Value b) {
    return !a ? b : !b ? a : binary<arith::AndIOp>(a, b);
  }
  /// The quotient and the remainder, of numbers that are not negative.
  virtual std::pair<Value, Value> divide(Value a, Value b);
  /// `b` may be zero if `a` is.
  Value ceilDiv(Value a, Value b);
  /// The row-major coordinates of `position` in `shape`.
  Values split(Value position, ArrayRef<Size> shape);
  /// The sum of each index times its stride. It undoes splits where it can.
  Value dot(ArrayRef<Value> indices, ArrayRef<Size> strides);
  Value address(const View &view, ArrayRef<Value> indices);
  /// The indices in `to` of the element that has `indices` in `from`.
  Values reshape(ArrayRef<Value> indices, ArrayRef<Size> from,
                 ArrayRef<Size> to);

  virtual Value load(Value buffer, Value position);
  virtual Value load(const View &view, ArrayRef<Value> indices) {
    return load(getBuffer(*view.base), address(view, indices));
  }
  /// Whether a choice between tensors at this `boundary` along their innermost
  /// dimension, if any, is better made by `guard` than by a branch.
  virtual bool prefersGuards(const Size &boundary) { return false; }
  /// A copy of `position`. A load whose address comes from it gives zero unless
  /// `condition` holds.
  virtual Value guard(Value position, Value condition) { return position; }
  virtual void store(Value element, Value buffer, Value position);

  Values loop(Value begin, Value end, Value step, ValueRange initial,
              function_ref<Values(Value, ValueRange)> body);
  Values loop(Value begin, Value end, int64_t step, ValueRange initial,
              function_ref<Values(Value, ValueRange)> body) {
    return loop(begin, end, index(step), initial, body);
  }
  /// A null `condition` always holds. A null `otherwise` does nothing.
  Values branch(Value condition, TypeRange types, bool isPinned,
                function_ref<Values()> then,
                function_ref<Values()> otherwise = nullptr);

  void repeat(Value count, function_ref<void(Value)> body);
  void when(Value condition, function_ref<void()> body);

  Scope &getScope() { return *current; }
  /// The outermost scope in which an element at `indices` may be read.
  Scope &findScope(ArrayRef<Value> indices);
  Value emitIn(Scope &scope, function_ref<Value()> body);

  Fusion &fusion;
  Graph &graph;

protected:
  /// Creates the op once, as far out as its operands allow.
  template <typename Op, typename... Attrs>
  Value binary(Value a, Value b, Attrs... attrs) {
    Scope *first = scopes.at(a.getParentBlock());
    Scope *second = scopes.at(b.getParentBlock());
    Value &known = shared[{Op::getOperationName(), a, b}];
    if (known)
      return known;
    OpBuilder::InsertionGuard guard(*this);
    setInsertionPoint((first->depth > second->depth ? first : second)->end);
    known = createOrFold<Op>(attrs..., a, b);
    if (IntegerAttr folded; matchPattern(known, m_Constant(&folded)))
      known = constant(folded);
    return known;
  }
  /// Fills `block` of `op`, which must have its terminator.
  void fill(Operation *op, Block &block, bool isPinned,
            function_ref<Values()> body);

  OwningOpRef<func::FuncOp> function;
  DenseMap<Block *, Scope *> scopes;
  /// By the caller's value, a node or an attribute.
  DenseMap<const void *, Value> captured;

private:
  struct Split {
    Value whole;
    Values digits;
    Shape shape;
  };

  ImplicitLocOpBuilder &caller;
  Values operands;
  std::deque<Scope> storage;
  Scope *current;
  DenseMap<std::tuple<StringRef, Value, Value>, Value> shared;
  std::map<Size, Value> sizes;
  std::vector<Split> splits;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_KERNELEMITTER_H
