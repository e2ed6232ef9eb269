//===- Graph.h - The tensors of one block ---------------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_GRAPH_H
#define DISC_RAL_LIB_TENSOR_GRAPH_H

#include "Sizes.h"

namespace mlir::disc_ral {

/// A kernel branches for each input of a concatenation, so one of this many is
/// not computed inside another.
constexpr size_t kConcatGroupSize = 8;

struct Contraction;
struct LibraryCall;
struct Node;

/// Where a tensor's elements lie in the flat buffer of `base`.
struct View {
  Node *base = nullptr;
  Size offset;
  Shape strides;
};

/// One tensor. It is either stored, or computed wherever an element is needed.
struct Node {
  enum Kind {
    /// Made by an op that is left to upstream, or in another block.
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
  /// zeros to a multiple of `multiple`.
  void layOut(Sizes &sizes, unsigned dimension, int64_t multiple = 1);

  Kind kind = Outside;
  Value value;
  Shape shape;
  View view;
  /// The dimension along which elements are adjacent.
  unsigned innermost = 0;
  /// `innermost` comes from a convolution's channels, and should be kept.
  bool hasChannels = false;
  /// The size of the innermost dimension with its padding, and of the buffer.
  Size paddedSize, capacity;
  ElementsAttr constant;

  bool isStored = false;
  /// An op that is left to upstream uses it.
  bool escapes = false;
  /// If stored: the contraction that its kernel starts with, if any.
  Contraction *contraction = nullptr;
  /// If stored: the call that takes the place of its kernel, if any.
  LibraryCall *call = nullptr;
  /// Between a contraction and the node that its kernel stores.
  bool isInEpilogue = false;
  /// If stored: its kernel sums along rows, so that a warp takes a whole one.
  bool hasRowReduction = false;
  Value buffer;
};

class Graph {
public:
  /// Adds the ops of `block` that can be fused, and folds the constant ones.
  Graph(Block &block, Sizes &sizes);
  ~Graph();

  Node &operator[](Value tensor);
  /// The graph's ops, in order.
  SmallVector<Operation *> getOps() const;
  bool owns(Operation *op) const { return owned.contains(op); }
  bool isDead(Operation *op) const { return dead.contains(op); }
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
  std::vector<std::unique_ptr<Contraction>> contractions;
  std::vector<std::unique_ptr<LibraryCall>> calls;

private:
  void add(OpResult result);
  std::optional<View> findView(Node &node);
  void chooseLayout(Node &node);
  void storeEscaping(Node &node);

  std::deque<Node> storage;
  DenseMap<Value, Node *> nodes;
  DenseSet<Operation *> owned, dead;
};

/// The last dimension that may have more than one element.
unsigned getLastRealDimension(ArrayRef<Size> shape);

/// Whether `a` and `b` have the same shape and strides.
bool hasSameLayout(const Node &a, const Node &b);

/// Whether `op` keeps its operand's elements in row-major order.
bool isReshape(Operation *op);

/// The loops of `op` that do not index its result number `result`.
SmallVector<unsigned> getReducedLoops(linalg::GenericOp op, unsigned result);

/// The op that joins each term to the one result of `op`, if nothing else uses
/// the running value.
Operation *findCombiner(linalg::GenericOp op);

/// How the lanes of a warp share a reduction.
struct RowReduction {
  /// The loop along which the input's elements are adjacent.
  unsigned loop;
  /// Takes the running value and one more.
  Operation *combiner;
  gpu::AllReduceOperation kind;
};

std::optional<RowReduction> matchRowReduction(Graph &graph, const Node &node);

/// The dimensions of a stored `node` that its kernel's lanes run over, from
/// outer to inner. With none, a warp computes one element.
SmallVector<unsigned> getLaneDimensions(Graph &graph, const Node &node);

/// Decides which of the nodes are stored.
void planFusion(Graph &graph);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_GRAPH_H
