//===- Kernels.h - Where CUDA must differ from upstream's lowering --------===//
//
// These steps make a kernel give what it gives on the CPU. They are in the
// order in which lowerToNVVM takes them.
//

#ifndef DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_KERNELS_H
#define DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_KERNELS_H

#include "disc-ral/Backends/CUDA/Passes.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::disc_ral {

/// Whether `memref` is in a thread's own memory, if that is evident.
std::optional<bool> isThreadPrivate(Value memref);

/// Puts fences around the atomics of `module`, and makes loops of those that no
/// instruction gets right.
void expandAtomicsForCuda(gpu::GPUModuleOp module);

/// Rewrites the warp ops and the barriers of `module` for NVVM.
LogicalResult lowerWarpOpsToNVVM(gpu::GPUModuleOp module);

/// Adds the patterns for the matrices of `module`, on sm_`chip` and later.
LogicalResult populateMatrixPatterns(gpu::GPUModuleOp module, unsigned chip,
                                     LLVMTypeConverter &converter,
                                     RewritePatternSet &patterns);

/// The part of that which uses tensor cores, for all types but the `emulated`.
void populateTensorCorePatterns(gpu::GPUModuleOp module,
                                const DenseSet<Type> &emulated,
                                const LLVMTypeConverter &converter,
                                RewritePatternSet &patterns);

/// Makes a conversion leave `cf.assert` and `gpu.printf` for lowerReports.
void deferReports(const LLVMTypeConverter &converter,
                  RewritePatternSet &patterns, ConversionTarget &target);

/// Takes the ordering off upstream's lowered atomics, which have their fences.
/// Pads workgroup memory for narrow ones.
void finishAtomics(gpu::GPUModuleOp module);

/// Makes the lowered kernels of `module` report their assertions, prints and
/// recursion that goes too deep, and lists those on the `records`.
void lowerReports(gpu::GPUModuleOp module, ArrayRef<KernelOp> records);

/// Tells the `records` of kernels that recurse the stack frames in `log`,
/// which is from `ptxas -v`.
void recordStackFrames(ArrayRef<KernelOp> records, StringRef log);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CUDA_KERNELS_KERNELS_H
