//===- Modules.h - The modules of CUDA kernels ----------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_MODULES_H
#define DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_MODULES_H

#include "Backends/CUDA/Target.h"
#include "disc-ral/Backends/CUDA/Passes.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::disc_ral {

/// A `gpu.module` for CUDA, with the ops of the host that refer to it.
struct CudaModule {
  gpu::GPUModuleOp module;
  SmallVector<gpu::LaunchFuncOp> launches;
  SmallVector<KernelOp, 0> records;
};

SmallVector<CudaModule> findKernelModules(ModuleOp host);

/// The first op of `module` that `matches`, outer ones first, or null.
Operation *findOp(gpu::GPUModuleOp module,
                  function_ref<bool(Operation *)> matches);

/// Reports that `op` is not yet as `pass` would leave it.
LogicalResult reportMissingPass(Operation *op, StringRef pass);

/// The targets that `disc-cuda-select-targets` has given `module`.
FailureOr<SmallVector<NVVM::NVVMTargetAttr>>
getTargets(gpu::GPUModuleOp module);

/// Whether `op` is of the LLVM or the NVVM dialect, or is their `gpu.module`.
bool isLowered(Operation *op);

/// Whether `op` is an assertion or a print as the lowering to NVVM leaves it.
bool isReport(Operation *op);

using KernelLaunches =
    llvm::MapVector<LLVM::LLVMFuncOp, SmallVector<gpu::LaunchFuncOp>>;

/// The kernels that are launched, each with its launches. Reports a module that
/// is not lowered, or that still has reports, unless it `mayHaveReports`.
FailureOr<KernelLaunches> getLoweredKernels(const CudaModule &kernels,
                                            bool mayHaveReports = false);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_MODULES_H
