//===- Bufferize.h - The steps of disc-tensor-bufferize -------------------===//

#ifndef DISC_RAL_LIB_TENSOR_BUFFERIZE_H
#define DISC_RAL_LIB_TENSOR_BUFFERIZE_H

#include "Dialects.h"

namespace mlir::disc_ral {

/// Replaces each `disc_ral.compute` of `functions` by an allocation and a call,
/// and each `disc_ral.view` by a cast of a buffer.
void bufferizeComputes(ModuleOp module, ArrayRef<func::FuncOp> functions);

/// Tells `deallocate` that the program frees these buffers itself.
void keepOwnAllocations(func::FuncOp function);

/// Frees the other buffers that `functions` allocate.
LogicalResult deallocate(ModuleOp module, ArrayRef<func::FuncOp> functions);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_BUFFERIZE_H
