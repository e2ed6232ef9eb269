//===- Driver.h - What the driver asks of CUDA ----------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_DRIVER_H
#define DISC_RAL_LIB_BACKENDS_CUDA_DRIVER_H

#include "disc-ral/Compiler/Compiler.h"

namespace mlir::disc_ral {

/// The architecture is the newest that `gpu`, such as "sm_86", runs and that
/// both LLVM and the toolkit have. If there is none, the device is the CPU.
LogicalResult adaptToCudaGpu(ModuleOp module, StringRef gpu,
                             CompileOptions &options,
                             std::vector<std::string> &dependencies);

/// Reports a demand for SASS, or for bare pointers, that no kernel meets.
LogicalResult checkCudaOptions(ModuleOp module, const CompileOptions &options);

/// Adds the toolkit's files, and the libraries that the kernels' targets link.
void addCudaDependencies(ModuleOp module, const CompileOptions &options,
                         std::vector<std::string> &dependencies);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_DRIVER_H
