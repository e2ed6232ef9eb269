//===- GPUToCUDA.h - The steps from a gpu.module to CUDA code -------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_GPUTOCUDA_H
#define DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_GPUTOCUDA_H

#include "disc-ral/Backends/CUDA/Passes.h"
#include "disc-ral/Support/Programs.h"
#include "disc-ral/Support/StageObserver.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::disc_ral {

constexpr llvm::StringLiteral kCudaTriple = "nvptx64-nvidia-cuda";

/// Leaves only `memref.alloca`s of static size, at the start of their function.
/// A large buffer of dynamic size becomes a `memref.alloc`.
void placeAllocas(gpu::GPUModuleOp module);

/// Moves there too the `llvm.alloca`s that lowering has put elsewhere.
void hoistLoweredAllocas(gpu::GPUModuleOp module);

/// Gives each lowered global and stack buffer the alignment that it needs.
void alignBuffers(gpu::GPUModuleOp module);

std::unique_ptr<LLVMTypeConverter>
createNVVMTypeConverter(MLIRContext *context);

/// Lowers `module` to the LLVM and NVVM dialects, for sm_`chip` and later.
/// Tells the `records` what their kernels report.
LogicalResult lowerToNVVM(gpu::GPUModuleOp module, ArrayRef<KernelOp> records,
                          unsigned chip);

/// Passes integers of odd widths as the next that PTX has, in vectors too.
void widenParameters(gpu::GPUModuleOp module,
                     ArrayRef<gpu::LaunchFuncOp> launches);

/// The kernels of a lowered module, each with its launches.
using KernelLaunches =
    llvm::MapVector<LLVM::LLVMFuncOp, SmallVector<gpu::LaunchFuncOp>>;
KernelLaunches groupLaunches(gpu::GPUModuleOp module,
                             ArrayRef<gpu::LaunchFuncOp> launches);

/// Tells ptxas of each kernel's largest block, so that its registers fit.
void boundBlockSizes(const KernelLaunches &kernels);

/// Reports a kernel whose parameters are too large. Returns the PTX version
/// that they need, as in 81, or zero.
FailureOr<unsigned> checkParameters(const KernelLaunches &kernels);

/// Makes workgroup memory dynamic where it is too large to be static, and adds
/// it to the launches. Reports a kernel that has more than one of `targets`.
LogicalResult placeSharedMemory(gpu::GPUModuleOp module,
                                const KernelLaunches &kernels,
                                ArrayRef<NVVM::NVVMTargetAttr> targets);

/// Reports at `loc` an architecture that LLVM does not know.
LogicalResult checkCudaArch(Location loc, StringRef arch);

/// 90 for "sm_90a".
unsigned getChipNumber(StringRef arch);

/// The most shared memory that a block can have on `arch`.
int64_t getMaxSharedBytes(StringRef arch);

/// The layout in memory, which all chips share.
llvm::DataLayout getCudaDataLayout();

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
  SmallVector<KernelOp, 0> records;
  /// The oldest PTX that will do, where LLVM does not see the need.
  unsigned minVersion = 0;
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

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_GPUTOCUDA_H
