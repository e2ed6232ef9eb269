//===- Threads.h - The types, memory and ops of one thread's code ---------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_THREADS_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_THREADS_H

#include "Backends/Common/Builder.h"
#include "disc-ral/Dialect/Ral/IR/CpuOps.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::disc_ral {

/// An index has 64 bits, and all memory is in one address space.
struct ThreadTypeConverter : LLVMTypeConverter {
  ThreadTypeConverter(MLIRContext *context, const llvm::DataLayout &layout);
};

/// A `disc_ral.cpu_buffer`, as a memref of `type`, at the start of `function`.
/// Reports at `loc` a type whose size is not known.
FailureOr<Value> createBuffer(func::FuncOp function,
                              const LLVMTypeConverter &converter, Location loc,
                              MemRefType type, CpuBufferKind kind,
                              uint64_t alignment = 1);

/// Whether a kernel may have `op` once it is lowered.
bool isThreadOp(Operation *op);

/// Lowers the `arith` and `ub` ops of the lowered `function`, which upstream's
/// canonicalization makes of its `scf` and `math` ops.
LogicalResult restoreThreadOps(Operation *function);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_THREADS_H
