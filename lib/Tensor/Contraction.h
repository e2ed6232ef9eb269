//===- Contraction.h - Matmuls and convolutions ---------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_CONTRACTION_H
#define DISC_RAL_LIB_TENSOR_CONTRACTION_H

#include "Images.h"
#include "disc-ral/Backends/TensorBackend.h"

namespace mlir::disc_ral {

/// A 3x3 convolution that is computed in patches of `size` by `size` results.
struct Winograd {
  /// The transforms take all of a patch at once, so they use narrow vectors.
  static constexpr int64_t kLanes = 16;
  /// With fewer channels, the transforms cost what the matmuls save.
  static constexpr int64_t kMinChannels = 64;

  Image image;
  /// Without its padding.
  Node *input;
  int64_t size;
};

/// A dispatch that stores one node. lib/Handlers/Calls.h has its other side.
struct LibraryCall {
  /// A strided view of a stored node.
  struct Operand {
    View view;
    Shape shape;
  };

  const VendorLibrary *library = nullptr;
  bool isConvolution = false;
  /// For a matmul, [batch, rows, columns]. Otherwise [n, c, h, w], with the
  /// channels adjacent. The output's view has no base.
  Operand input, weights, output;
  /// Laid out as the output is.
  std::optional<View> addend;
  StringRef activation = "none";
  /// As an Image's.
  SmallVector<int64_t> window;
};

/// The softmax between two products, which one kernel computes together.
struct Attention;

/// A sum of products of two operands, with the elementwise ops that follow.
struct Contraction {
  /// A loop of `op`, with each operand's stride along it.
  struct Loop {
    unsigned position;
    Size size, left, right;
  };

  linalg::GenericOp op;
  OpOperand *leftOperand, *rightOperand;
  View left, right;
  /// Both operands vary along `outer`, the left one alone along `rows`, and the
  /// right one alone along `columns`.
  SmallVector<Loop> outer, rows, sums;
  Loop columns;
  Tile tile;
  /// A CPU kernel gathers each panel of the right operand before it uses it.
  bool copiesPanels = false;

  /// The elements of `start` are the sum times `scales`, plus `bias`, plus
  /// `initial`. Each of these may be absent. The scales go into the weights.
  Node *start = nullptr;
  SmallVector<double> scales, bias;
  Node *initial = nullptr;
  /// The node that is stored: `start`, or one that is made from it elementwise.
  Node *end = nullptr;

  /// If a library computes it.
  std::optional<LibraryCall> call;
  std::optional<Winograd> winograd;
  /// If its left operand is the softmax of another product.
  std::shared_ptr<Attention> attention;
  /// The operands whose tensors must be stored, or views of stored ones. They
  /// belong to `op`, to a pad or a reshape under it, or to the op that adds a
  /// tensor.
  SmallVector<OpOperand *> buffered;
  /// The op that it was read from.
  ProductOp decision;

  /// Whether the op extends `factor`'s elements with zeros.
  bool isUnsigned(OpOperand *factor) const;
  bool hasConstantWeights() const;
  /// With a filter whose output channels are the columns.
  bool isPlainConvolution() const;
};

/// The number of points in `loops`.
Size getExtent(ArrayRef<Contraction::Loop> loops);

/// The loop over the channels of a convolution's result, or null.
AffineExpr findChannelLoop(linalg::GenericOp op);

/// Whether `op` is a `linalg.generic` of the graph that sums products. It may
/// widen each factor first.
bool isSumOfProducts(Graph &graph, Operation *op);

/// Whether the operands of such an op are all f32, or all f64.
bool isFullPrecision(linalg::GenericOp op);

/// The type of at least 32 bits in which elements of `type` are summed.
Type getSumType(Type type);

/// As TensorBackend::sharesTiles, for the device of the function around `op`.
bool sharesTiles(Operation *op);

/// Sorts the loops of such an op, where the columns are those of its second
/// input, or of the first if it `isSwapped`. Fails if that has none.
std::optional<Contraction> matchContraction(Graph &graph, linalg::GenericOp op,
                                            bool isSwapped);

/// Whether a match may add a `disc_ral.relayout` of an operand that does not
/// lie as the method needs it.
enum class Copies { Insert, Refuse };

/// Each returns whether the method can compute `contraction`, and fills it in.
bool matchTiles(Graph &graph, Contraction &contraction, Copies copies);
bool matchSharedTiles(Graph &graph, Contraction &contraction, Copies copies);
bool matchWinograd(Graph &graph, Contraction &contraction, Copies copies);

/// The uses that read `node`, rather than take its shape.
SmallVector<OpOperand *> getReads(Graph &graph, const Node &node);

/// Sets `bias` or `initial` from the op's own initial value.
void findInitialValue(Graph &graph, Contraction &contraction);

/// Folds what follows into `contraction`, and sets its `start` and `end`.
void findEpilogue(Graph &graph, Contraction &contraction);

/// The contraction that `decision` is about, without its epilogue. It is an
/// error if the device lacks the method. If the op does not suit the method,
/// there is a warning and no contraction.
LogicalResult readContraction(Graph &graph, ProductOp decision,
                              std::optional<Contraction> &contraction);

void warnOfPlainReduction(ProductOp decision);

/// The device of the function that holds `op`, or null after an error.
DeviceAttr requireDevice(Operation *op);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_CONTRACTION_H
