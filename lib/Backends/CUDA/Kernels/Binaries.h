//===- Binaries.h - The steps from NVVM to a cubin ------------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_BINARIES_H
#define DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_BINARIES_H

#include "Backends/CUDA/Chips.h"
#include "Backends/CUDA/Toolkit.h"
#include "Modules.h"
#include "disc-ral/Support/StageObserver.h"

namespace mlir::disc_ral {

/// A lowered module on its way to one architecture.
struct PtxJob {
  Unit getUnit() const {
    return {gpu::GPUModuleOp(module).getName(), target.getChip()};
  }

  gpu::GPUModuleOp module;
  NVVM::NVVMTargetAttr target;
  SmallVector<CodeReport> kernels;
  SmallVector<KernelOp, 0> records;
  /// The oldest PTX that will do, where LLVM does not see the need.
  unsigned minVersion = 0;
  /// Whether a schedule has written its kernels. Assembling may then change its
  /// PTX, so an observer sees that last.
  bool isScheduled = false;
  std::string ptx = "";
};

/// Makes the PTX of the lowered `module` have `.file` and `.loc` directives.
void addSourceLines(gpu::GPUModuleOp module);

/// Returns LLVM's `ptx` with no other trace of debug information than those
/// directives, and with file names that `ptxas` can read.
std::string tidyDirectives(StringRef ptx);

/// Returns `ptx` with empty lines in place of those directives.
std::string blankDirectives(StringRef ptx);

/// The source of the instruction of `code` that LLVM's `reason` for giving up
/// names, or else `whole`.
Location findBlamed(const llvm::Module &code, StringRef reason, Location whole);

/// Gives each job its PTX. `observer` may be null.
LogicalResult emitPtx(MutableArrayRef<PtxJob> jobs, const CudaToolkit &toolkit,
                      StageObserver *observer);

/// Appends the job's cubin and PTX, and gives its kernels their figures.
LogicalResult assemble(PtxJob &job, const CudaToolkit &toolkit,
                       StageObserver *observer,
                       SmallVectorImpl<Attribute> &objects);

/// Tells the `records` of kernels that recurse the stack frames in `log`,
/// which is from `ptxas -v`.
void recordStackFrames(ArrayRef<KernelOp> records, StringRef log);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_BINARIES_H
