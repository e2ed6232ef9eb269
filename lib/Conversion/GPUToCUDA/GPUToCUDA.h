//===- GPUToCUDA.h - The steps from a gpu.module to CUDA code -------------===//

#ifndef DISC_RAL_LIB_CONVERSION_GPUTOCUDA_GPUTOCUDA_H
#define DISC_RAL_LIB_CONVERSION_GPUTOCUDA_GPUTOCUDA_H

#include "disc-ral/Conversion/Passes.h"
#include "disc-ral/Support/Programs.h"
#include "disc-ral/Support/StageObserver.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::disc_ral {

/// Rewrites the warp ops of `module` as NVVM's shuffles.
void lowerWarpOpsToNVVM(gpu::GPUModuleOp module);

/// Makes the kernels of `module` report a failed assertion through an error
/// word, and lists the assertions on the `launches`.
LogicalResult lowerAssertions(gpu::GPUModuleOp module,
                              ArrayRef<gpu::LaunchFuncOp> launches);

/// Widens narrow integers as C does, which CUDA's printf expects.
void promotePrintfOperands(gpu::GPUModuleOp module);

/// Reports the matrices that upstream's lowering would crash on.
LogicalResult checkMatrices(gpu::GPUModuleOp module);
void populateMatrixPatterns(const LLVMTypeConverter &converter,
                            RewritePatternSet &patterns);

/// Lowers `module` to the LLVM and NVVM dialects.
LogicalResult lowerToNVVM(gpu::GPUModuleOp module);

/// Reports at `loc` an architecture that LLVM does not know.
LogicalResult checkCudaArch(Location loc, StringRef arch);

/// Returns LLVM's feature for the newest PTX that both it and `toolkit` have.
/// Reports at `loc` if the toolkit lacks `arch`.
FailureOr<std::string> findNewestPtx(Location loc, const CudaToolkit &toolkit,
                                     StringRef arch);

/// A lowered module on its way to one architecture.
struct PtxJob {
  Unit getUnit() const {
    return {gpu::GPUModuleOp(module).getName(), target.getChip()};
  }

  gpu::GPUModuleOp module;
  NVVM::NVVMTargetAttr target;
  SmallVector<CodeReport> kernels;
  std::string ptx = "";
};

/// Gives the job its PTX. `observer` may be null.
LogicalResult emitPtx(PtxJob &job, const CudaToolkit &toolkit,
                      StageObserver *observer);

/// Appends the job's cubin and PTX, and gives its kernels their figures.
LogicalResult assemble(PtxJob &job, const CudaToolkit &toolkit,
                       StageObserver *observer,
                       SmallVectorImpl<Attribute> &objects);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_GPUTOCUDA_GPUTOCUDA_H
