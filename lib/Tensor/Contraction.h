//===- Contraction.h - Matmuls and convolutions ---------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_CONTRACTION_H
#define DISC_RAL_LIB_TENSOR_CONTRACTION_H

#include "Images.h"
#include "Target.h"

namespace mlir::disc_ral {

/// A 3x3 convolution that is computed in patches of `size` by `size` results.
struct Winograd {
  Image image;
  /// Without its padding.
  Node *input;
  int64_t size;
};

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
  Target::Tile tile;

  /// The elements of `start` are the sum times `scales`, plus `bias`, plus
  /// `initial`. Each of these may be absent. The scales go into the weights.
  Node *start = nullptr;
  SmallVector<double> scales, bias;
  Node *initial = nullptr;
  /// The node that is stored: `start`, or one that is made from it elementwise.
  Node *end = nullptr;

  /// If a library computes it.
  LibraryCall *call = nullptr;

  std::optional<Winograd> winograd;

  bool hasConstantWeights() const;
  /// With a constant filter, whose output channels are the columns.
  bool isPlainConvolution() const;
};

/// The loop over the channels of a convolution's result, or null.
AffineExpr findChannelLoop(linalg::GenericOp op);

/// Fills `graph.contractions`, and marks what they read and write as stored.
void findContractions(Graph &graph, const Target &target);

std::optional<Winograd> matchWinograd(Graph &graph, Contraction &contraction);

/// Sets `bias` or `initial` from the op's own initial value.
void findInitialValue(Graph &graph, Contraction &contraction);

/// Folds what follows into `contraction`, and sets its `start` and `end`.
void findEpilogue(Graph &graph, Contraction &contraction, const Target &target);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_CONTRACTION_H
