//===- Survey.h - How a kernel would read its inputs ----------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_SURVEY_H
#define DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_SURVEY_H

#include "Backends/Common/Schedules/Elements.h"
#include "GridEmitter.h"

namespace mlir::disc_ral {

/// Elements, some of which the schedule makes itself.
class Steered : public Elements {
public:
  /// Returns null to leave the element to `proceed`.
  using Hook = std::function<Value(Steered &, Node &, ArrayRef<Value>)>;

  Steered(GridEmitter &e, Node &root, Hook hook)
      : Elements(e, root), hook(std::move(hook)) {}
  Value proceed(Node &node, ArrayRef<Value> indices) {
    return Elements::produce(node, indices);
  }

private:
  Value produce(Node &node, ArrayRef<Value> indices) override {
    Value element = hook(*this, node, indices);
    return element ? element : proceed(node, indices);
  }

  Hook hook;
};

/// The dimensions of a node, in the order that they have in memory.
struct MemoryOrder {
  explicit MemoryOrder(const Node &node);
  /// The node's indices, from those in this order.
  Values place(ArrayRef<Value> ordered) const;
  /// The indices of the element at `position` in memory.
  Values locate(GridEmitter &e, Value position) const {
    return place(e.split(position, shape));
  }
  /// The same, where the dimensions from `cut` on are the columns.
  Values locate(GridEmitter &e, size_t cut, Value row, Value column) const;
  /// The number of elements in the dimensions from `begin` up to `end`.
  Size getExtent(size_t begin, size_t end) const {
    return product(ArrayRef(shape).slice(begin, end - begin));
  }

  SmallVector<unsigned> dimensions;
  /// With the padding.
  Shape shape;
};

/// How a position changes when a variable grows by one.
struct Slope {
  bool isUnit() const { return step == 1; }

  bool varies = false;
  /// Between the jumps of a quotient or a remainder. Nothing if it is unknown.
  std::optional<int64_t> step = 0;
  bool hasJumps = false;
};

Slope getSlope(ValueRange positions, Value variable);

/// What computing some elements takes. Its values are those of a rehearsal.
struct Survey {
  struct Read {
    Node *node;
    Value address;
    bool isInLoop;
  };
  struct Reduction {
    Node *node;
    Values indices;
  };

  /// `body` computes elements at `count` variables.
  Survey(GridEmitter &e, Node &root, size_t count,
         function_ref<void(Elements &, ArrayRef<Value>)> body);
  /// Of one element of `root`, with a variable for each dimension of `order`.
  Survey(GridEmitter &e, Node &root, const MemoryOrder &order);

  /// How many elements a thread should take in a row along `variable`, if it
  /// also stores some of type `stored`.
  int64_t chooseWidth(Value variable, Type stored = nullptr) const;

  Values variables;
  SmallVector<Read> reads;
  /// Those that threads can share, each after those that it needs.
  SmallVector<Reduction> reductions;
  /// Whether it may fail, or use an element as an index.
  bool hasChecks = false;
};

/// The indices at which `body` first needs a node that `matches`, and that
/// node. It is null if there is none, or if its indices depend on elements.
std::pair<Node *, Values>
trace(GridEmitter &e, Node &root, function_ref<bool(Node &)> matches,
      function_ref<void(Elements &)> body,
      function_ref<bool(Node &)> isIrrelevant = nullptr);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_SURVEY_H
