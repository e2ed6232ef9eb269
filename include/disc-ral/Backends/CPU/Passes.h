//===- Passes.h - The CPU back end ----------------------------------------===//

#ifndef DISC_RAL_BACKENDS_CPU_PASSES_H
#define DISC_RAL_BACKENDS_CPU_PASSES_H

#include "disc-ral/Dialect/Ral/IR/RalOps.h"
#include "disc-ral/Support/CoreDialects.h"

namespace mlir::disc_ral {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "disc-ral/Backends/CPU/Passes.h.inc"

const Backend &getCpuBackend();

/// Adds the passes that compile the kernels of a configured CPU device.
void addCpuKernelPasses(OpPassManager &pm);

/// Registers `disc-gpu-to-cpu`, which configures the device and runs them.
void registerGPUToCPUPipeline();

} // namespace mlir::disc_ral

#endif // DISC_RAL_BACKENDS_CPU_PASSES_H
