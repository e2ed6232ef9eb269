//===- Library.h - Ops that go to vendor libraries ------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_LIBRARY_H
#define DISC_RAL_LIB_TENSOR_LIBRARY_H

#include "Contraction.h"

namespace mlir::disc_ral {

/// Sets `contraction.call`, if `library` can compute its sums. Otherwise it
/// changes nothing.
bool matchLibraryCall(Graph &graph, Contraction &contraction,
                      const VendorLibrary &library, Copies copies);

/// Whether `library` can round the f32 sums of `contraction` to the type of its
/// factors, because the ops that follow do so.
bool canStoreRounded(Graph &graph, Contraction contraction,
                     const VendorLibrary &library);

struct Activation {
  /// What a ReLU must make of a NaN. With `Anything`, neither do an infinity
  /// and the sign of a zero matter.
  enum class Nan { Anything, Keep, Zero };

  /// Empty if there is none.
  StringRef name = "";
  Nan nan = Nan::Anything;
};

/// The activation that makes the last of the elementwise `chain` from its
/// first. With a `half` type, the chain may also convert between that and f32,
/// and is "none" if it does no more. Only a ReLU is then found, since only that
/// gives the same before a rounding as after it.
Activation matchActivation(Graph &graph, ArrayRef<Node *> chain, Type half);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_LIBRARY_H
