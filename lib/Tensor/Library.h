//===- Library.h - Ops that go to vendor libraries ------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_LIBRARY_H
#define DISC_RAL_LIB_TENSOR_LIBRARY_H

#include "Contraction.h"

namespace mlir::disc_ral {

/// Sets `contraction.call`, if `library` can compute its sums. Otherwise it
/// changes nothing.
bool matchLibraryCall(Graph &graph, Contraction &contraction,
                      const VendorLibrary &library, Copies copies);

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
