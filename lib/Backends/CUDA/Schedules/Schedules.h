//===- Schedules.h - The kernels for each kind of fusion ------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_SCHEDULES_H
#define DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_SCHEDULES_H

#include "Survey.h"

namespace mlir::disc_ral {

// Each launches what stores `root`, or the root of the emitter's fusion.

/// Each thread computes its elements alone.
void emitMap(GridEmitter &e, Node &root);
/// The same through shared memory, if `root` reads an input against the grain.
bool tryTranspose(GridEmitter &e, Node &root, const Survey &survey);
/// For a `root` that needs the reductions of `survey`.
void emitReductions(GridEmitter &e, Node &root, const Survey &survey);
void emitProduct(GridEmitter &e);
void emitAttention(GridEmitter &e);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_SCHEDULES_SCHEDULES_H
