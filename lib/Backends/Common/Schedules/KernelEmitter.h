//===- KernelEmitter.h - Builds the function of one kernel ----------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_KERNELEMITTER_H
#define DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_KERNELEMITTER_H

#include "Fusion.h"
#include "Tensor/Rows.h"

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
    /// The elements that were computed here, by node and indices.
    std::map<SmallVector<const void *>, Value> elements;
  };

  /// `caller` stands where the call will be.
  KernelEmitter(Fusion &fusion, ImplicitLocOpBuilder &caller);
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

  Value index(int64_t value) { return constant(getIndexAttr(value)); }
  Value size(const Size &size);
  Value add(Value a, Value b) { return binary<arith::AddIOp>(a, b); }
  Value sub(Value a, Value b) { return binary<arith::SubIOp>(a, b); }
  Value mul(Value a, Value b) { return binary<arith::MulIOp>(a, b); }
  Value min(Value a, Value b) { return binary<arith::MinUIOp>(a, b); }
  Value max(Value a, Value b) { return binary<arith::MaxUIOp>(a, b); }
  Value isBelow(Value a, Value b);
  /// The quotient and the remainder, of numbers that are not negative.
  std::pair<Value, Value> divide(Value a, Value b);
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

  /// Launches `warps` tasks in blocks of `warpsPerBlock`, and calls `body` with
  /// the task and the lane.
  void launch(const Size &warps, int64_t lanes, int64_t warpsPerBlock,
              function_ref<void(Value task, Value lane)> body);
  void launch(Value warps, int64_t lanes, int64_t warpsPerBlock,
              function_ref<void(Value task, Value lane)> body,
              bool fillsBlocks = false);
  Values loop(Value begin, Value end, int64_t step, ValueRange initial,
              function_ref<Values(Value, ValueRange)> body);
  /// A null `condition` always holds. A null `otherwise` does nothing.
  Values branch(Value condition, TypeRange types, bool isPinned,
                function_ref<Values()> then,
                function_ref<Values()> otherwise = nullptr);

  void repeat(Value count, function_ref<void(Value)> body);
  void when(Value condition, function_ref<void()> body);
  void prefetch(Value buffer, Value position, bool isWrite = false);
  /// A thread's own array that holds `values`, in rows of `columns`.
  Value keep(ArrayRef<Value> values, int64_t columns);

  Scope &getScope() { return *current; }
  /// The outermost scope in which an element at `indices` may be read.
  Scope &findScope(ArrayRef<Value> indices);
  Value emitIn(Scope &scope, function_ref<Value()> body);

  Fusion &fusion;
  Graph &graph;

private:
  struct Split {
    Value whole;
    Values digits;
    Shape shape;
  };

  template <typename Op>
  Value binary(Value a, Value b) {
    Scope *first = scopes.at(a.getParentBlock());
    Scope *second = scopes.at(b.getParentBlock());
    Value &known = shared[{Op::getOperationName(), a, b}];
    if (known)
      return known;
    OpBuilder::InsertionGuard guard(*this);
    setInsertionPoint((first->depth > second->depth ? first : second)->end);
    known = createOrFold<Op>(a, b);
    if (IntegerAttr folded; matchPattern(known, m_Constant(&folded)))
      known = constant(folded);
    return known;
  }
  /// Fills `block` of `op`, which must have its terminator.
  void fill(Operation *op, Block &block, bool isPinned,
            function_ref<Values()> body);

  ImplicitLocOpBuilder &caller;
  OwningOpRef<func::FuncOp> function;
  Values operands;
  std::deque<Scope> storage;
  Scope *current;
  /// The body of the latest launch.
  Scope *taskScope = nullptr;
  DenseMap<Block *, Scope *> scopes;
  /// By the caller's value, a node or an attribute.
  DenseMap<const void *, Value> captured;
  DenseMap<std::tuple<StringRef, Value, Value>, Value> shared;
  std::map<Size, Value> sizes;
  std::vector<Split> splits;
};

/// Computes elements of nodes, for the kernel that stores `root`.
class Elements {
public:
  /// Without a `lane`, each thread does its reductions alone.
  Elements(KernelEmitter &e, Node &root, Value lane = nullptr);

  Value get(Node &node, ArrayRef<Value> indices);
  /// From now on, every element of `node` is `value`.
  void supply(Node &node, Value value) { supplied = {&node, value}; }
  /// Tells the `indices` of the root's element that is about to be stored,
  /// where the lanes run along `dimension`.
  void setPlace(ArrayRef<Value> indices, unsigned dimension);

private:
  /// A costly node that a reduction visits, such as a softmax's `exp`, waits in
  /// the root's own row until the same lane needs it again.
  struct Stash {
    Values place;
    unsigned dimension = 0;
    /// The column of a loop over the whole row, while its body is emitted.
    Value sweep;
    KernelEmitter::Scope *scope = nullptr;
    Node *node = nullptr;
    /// The sweep that stores `node`, until it is complete. A reduction that it
    /// needs runs ahead of it.
    KernelEmitter::Scope *filler = nullptr;
  };

  bool isAtColumn(ArrayRef<Value> indices, Value column) const;
  void stashIfCostly(Node &node, ArrayRef<Value> indices, Value element);
  Value compute(Node &node, ArrayRef<Value> indices);
  Value computeGeneric(Node &node, ArrayRef<Value> indices);
  Value reduceRow(linalg::GenericOp op, const RowReduction &row, Values &loops,
                  Value initial);
  Values reduce(linalg::GenericOp op, ArrayRef<unsigned> reduced, Values &loops,
                ValueRange running, function_ref<Values(ValueRange)> step);
  Value read(OpOperand &operand, ArrayRef<Value> loops);
  Values runGeneric(linalg::GenericOp op, ArrayRef<Value> loops,
                    ValueRange outputs);
  /// One step of a reduction. A sum of halves runs in f32.
  Values accumulate(linalg::GenericOp op, ArrayRef<Value> loops,
                    ValueRange running);
  Values run(Block &body, ValueRange arguments, ArrayRef<Value> loops);
  Value gather(tensor::ExtractOp op, ArrayRef<Value> indices);
  Value pad(tensor::PadOp op, ArrayRef<Value> indices);
  Value concatenate(ValueRange inputs, unsigned dimension, Values indices);

  KernelEmitter &e;
  Graph &graph;
  Node &root;
  Value lane;
  /// Where all lanes of the warp are together.
  KernelEmitter::Scope &rowScope;
  std::pair<Node *, Value> supplied;
  Stash stash;
};

constexpr int64_t kLanes = 32;

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_KERNELEMITTER_H
