//===- PresentGpu.h - Compiles for the GPU that will run the code ---------===//

#ifndef DISC_RAL_COMPILER_PRESENTGPU_H
#define DISC_RAL_COMPILER_PRESENTGPU_H

#include "disc-ral/Compiler/Compiler.h"

namespace mlir::disc_ral {

/// Fills in the devices and the CUDA architecture, where `options` name none,
/// for a machine whose GPU is `gpu`, such as "sm_86". The architecture is the
/// newest that the GPU runs and that both LLVM and the toolkit have. If there
/// is none, the device is the CPU. Adds what it asked to `dependencies`.
LogicalResult adaptToGpu(ModuleOp module, StringRef gpu,
                         CompileOptions &options,
                         std::vector<std::string> &dependencies);

} // namespace mlir::disc_ral

#endif // DISC_RAL_COMPILER_PRESENTGPU_H
