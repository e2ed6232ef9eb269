//===- Target.h - What tensor ops are lowered for -------------------------===//

#ifndef DISC_RAL_LIB_TENSOR_TARGET_H
#define DISC_RAL_LIB_TENSOR_TARGET_H

#include "Dialects.h"
#include "disc-ral/Tensor/Passes.h"

namespace mlir::disc_ral {

enum class LibraryOp { Matmul, Convolution };

struct Target {
  /// A warp computes `rows` by `groups * lanes` f32 results of a contraction,
  /// which must fit the registers.
  struct Tile {
    int64_t lanes, groups, rows;
    int64_t getWidth() const { return lanes * groups; }
  };
  /// For each device; empty for one that is not compiled for.
  struct Library {
    StringRef cpu, cuda;
  };

  /// Reports at `loc` what is wrong with `options`.
  static FailureOr<Target> find(Location loc,
                                const LinalgToRalPassOptions &options);

  /// Host code is the same for all devices, so each must have a library.
  std::optional<Library> getLibrary(LibraryOp op) const;

  Tile tile;
  bool hasCpu = false, hasCuda = false;
  bool hasOneDnn = false, hasCublas = false, hasCudnn = false;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_TARGET_H
