//===- KernelHeap.h - Allocations in kernels that fail --------------------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_KERNELHEAP_H
#define DISC_RAL_LIB_BACKENDS_COMMON_KERNELHEAP_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace mlir::disc_ral {

/// Asserts that each `memref.alloc` under `root` has a size that can exist, and
/// gets its memory.
void assertAllocations(Operation *root, const LLVMTypeConverter &converter);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_KERNELHEAP_H
