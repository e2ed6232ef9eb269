//===- Passes.h - The CUDA back end ---------------------------------------===//

#ifndef DISC_RAL_BACKENDS_CUDA_PASSES_H
#define DISC_RAL_BACKENDS_CUDA_PASSES_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/CoreDialects.h"

namespace mlir::disc_ral {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "disc-ral/Backends/CUDA/Passes.h.inc"

const Backend &getCudaBackend();

class StageObserver;

/// As the pass with those options, but shows `observer` the kernels' stages.
std::unique_ptr<Pass>
createCUDAMakeBinariesPass(CUDAMakeBinariesPassOptions options,
                           StageObserver *observer);

} // namespace mlir::disc_ral

#endif // DISC_RAL_BACKENDS_CUDA_PASSES_H
