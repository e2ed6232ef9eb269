//===- Library.h - Ops that go to vendor libraries ------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_LIBRARY_H
#define DISC_RAL_LIB_TENSOR_LIBRARY_H

#include "Contraction.h"

namespace mlir::disc_ral {

/// A dispatch that stores one node. lib/Handlers/Calls.h has its other side.
struct LibraryCall {
  /// A strided view of a stored node.
  struct Operand {
    View view;
    Shape shape;
  };

  LibraryOp op;
  /// For a matmul, [batch, rows, columns]. Otherwise [n, c, h, w], with the
  /// channels adjacent. The output's view has no base.
  Operand input, weights, output;
  /// Laid out as the output is.
  std::optional<View> addend;
  StringRef activation = "none";
  /// As an Image's.
  SmallVector<int64_t> window;
};

/// Returns null, and changes nothing, unless a library of `target` can compute
/// the sums of `contraction`.
std::unique_ptr<LibraryCall>
matchLibraryCall(Graph &graph, Contraction &contraction, const Target &target);

struct Activation {
  /// What a ReLU must make of a NaN. With `Anything`, neither do an infinity
  /// and the sign of a zero matter.
  enum class Nan { Anything, Keep, Zero };

  /// Empty if there is none.
  StringRef name = "";
  Nan nan = Nan::Anything;
};

/// The activation that makes the last of the elementwise `chain` from its
/// first.
Activation matchActivation(Graph &graph, ArrayRef<Node *> chain);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_LIBRARY_H
