//===- Graph.h - The tensors of one block ---------------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_GRAPH_H
#define DISC_RAL_LIB_TENSOR_GRAPH_H

#include "Dialects.h"
#include "disc-ral/Analysis/Sizes.h"

namespace mlir::disc_ral {

struct Contraction;
struct Node;

/// Whether `op` only says something about a tensor, and does not read it.
inline bool isDecision(Operation *op) { return isa<LayoutOp, ProductOp>(op); }

/// The last dimension that may have more than one element.
unsigned getLastRealDimension(ArrayRef<Size> shape);

/// Where a tensor's elements lie in the flat buffer of `base`.
struct View {
  Node *base = nullptr;
  Size offset;
  Shape strides;
};

/// The attributes by which an op gives a layout. Both are null for row-major.
struct LayoutAttrs {
  IntegerAttr innermost, multiple;
};

/// One tensor. It is either stored, or computed wherever an element is needed.
struct Node {
  enum Kind {
    /// Made by an op that is left to upstream, in another block, or in another
    /// fusion.
    Outside,
    Constant,
    /// The elements of another node, under other indices.
    Alias,
    Map,
    Reduction,
  };

  Type getElementType() const {
    return cast<ShapedType>(value.getType()).getElementType();
  }
  Operation *getOp() const { return value.getDefiningOp(); }
  /// Lays the node out densely, with `dimension` innermost and padded with
  /// zeros to a multiple of `padding`.
  void layOut(Sizes &sizes, unsigned dimension, int64_t padding = 1);
  /// As `op`, a relayout, a view or a yield, says.
  template <typename Op>
  void layOutAs(Sizes &sizes, Op op) {
    layOut(sizes, op.getInnermost().value_or(getLastRealDimension(shape)),
           op.getMultiple().value_or(1));
  }
  LayoutAttrs getLayout() const;

  Kind kind = Outside;
  Value value;
  Shape shape;
  View view;
  /// The dimension along which elements are adjacent.
  unsigned innermost = 0;
  int64_t multiple = 1;
  /// The size of the innermost dimension with its padding, and of the buffer.
  Size paddedSize, capacity;
  ElementsAttr constant;

  bool isStored = false;
  /// An op that is left to upstream uses it.
  bool escapes = false;
  /// If stored: the contraction that its kernel starts with, if any.
  Contraction *contraction = nullptr;
  /// Between a contraction and the node that its kernel stores, or between the
  /// two products of attention.
  bool isInEpilogue = false;
  /// If stored: its kernel sums along rows, so that a warp takes a whole one.
  bool hasRowReduction = false;
};

/// The tensors of a block, with the layouts that its ops give them. Each pass
/// builds its own from the IR.
class Graph {
public:
  /// Adds the ops of `block` that can be fused. `visit` may change each Map and
  /// Reduction before its users are added.
  Graph(Block &block, Sizes &sizes,
        function_ref<void(Graph &, Node &)> visit = nullptr);

  Node &operator[](Value tensor);
  /// The graph's ops, in order.
  SmallVector<Operation *> getOps() const;
  bool owns(Operation *op) const { return owned.contains(op); }
  /// Whether no result needs `op`.
  bool isDead(Operation *op) const {
    return isDecision(op) || dead.contains(op);
  }
  /// The uses of `node` whose results are needed.
  SmallVector<OpOperand *> getLiveUses(const Node &node) const;
  /// The sizes of the loops of `op`.
  Shape getLoopSizes(linalg::GenericOp op);
  /// Where an element of `operand` lies, with a stride for each loop of its op.
  std::optional<View> getLoopView(OpOperand &operand);
  /// Gives `use` a stored copy of its tensor, laid out as by Node::layOut.
  Node &insertCopy(OpOperand &use, unsigned innermost, int64_t multiple = 1);

  Block &block;
  Sizes &sizes;

private:
  Node &add(OpResult result);
  std::optional<View> findView(Node &node);

  std::deque<Node> storage;
  DenseMap<Value, Node *> nodes;
  DenseSet<Operation *> owned, dead;
};

/// The blocks of `function` whose ops may be fused, the inner ones first.
SmallVector<Block *> getHostBlocks(func::FuncOp function);

/// Whether a kernel can compute any one element of `op`'s results.
bool canFuse(Operation *op);

/// The decision of this kind about `tensor`, or null.
template <typename Op>
Op findDecision(Value tensor) {
  for (Operation *user : tensor.getUsers())
    if (auto op = dyn_cast<Op>(user))
      return op;
  return nullptr;
}

/// Whether `a` and `b` have the same shape and strides.
bool hasSameLayout(const Node &a, const Node &b);

/// Whether `op` keeps its operand's elements in row-major order.
bool isReshape(Operation *op);

/// The loops of `op` that do not index its result number `result`.
SmallVector<unsigned> getReducedLoops(linalg::GenericOp op, unsigned result);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_GRAPH_H
