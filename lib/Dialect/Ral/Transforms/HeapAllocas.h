//===- HeapAllocas.h - Moves allocas off the stack ------------------------===//

#ifndef DISC_RAL_LIB_DIALECT_RAL_TRANSFORMS_HEAPALLOCAS_H
#define DISC_RAL_LIB_DIALECT_RAL_TRANSFORMS_HEAPALLOCAS_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::disc_ral {

/// Replaces `alloca` by an allocation that is freed where its scope ends. One
/// that only some paths reach is left for the execution to release.
memref::AllocOp moveToHeap(memref::AllocaOp alloca);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_DIALECT_RAL_TRANSFORMS_HEAPALLOCAS_H
