//===- Schedules.h - From fusions to launches and dispatches --------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_SCHEDULES_H
#define DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_SCHEDULES_H

#include "KernelEmitter.h"

namespace mlir::disc_ral {

/// Emits the body of the function that computes `e.fusion`, and returns a word
/// for what it does.
using Schedule = function_ref<StringRef(KernelEmitter &e)>;

/// Replaces each fusion in the functions of `backend` by a `disc_ral.compute`.
/// Equal fusions share their function. Returns whether there was any.
FailureOr<bool> scheduleFusions(ModuleOp module, const Backend &backend,
                                Schedule schedule);

/// What the kernel of a product does beyond its sums.
struct TileStyle {
  int64_t warpsPerBlock = 1;
  /// It prefetches the next weights, and what the epilogue touches.
  bool prefetches = false;
  /// The last tiles have code of their own, for fewer rows.
  bool hasShortTiles = false;
};

// The schedules that the back ends share.

/// Suits any fusion: a warp takes a row. With `mayHalveWarps`, half a warp does
/// where only that divides the row.
StringRef emitRowKernel(KernelEmitter &e, bool mayHalveWarps);
/// For a product with a tile.
StringRef emitTileKernel(KernelEmitter &e, TileStyle style);
/// For a product with a library.
StringRef emitDispatch(KernelEmitter &e);

/// Makes `erf` and `tanh` inline code: as library calls they would take longer
/// than the matmul before them. Also drops what the emitter left unused.
void simplifyMath(func::FuncOp function);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_SCHEDULES_SCHEDULES_H
