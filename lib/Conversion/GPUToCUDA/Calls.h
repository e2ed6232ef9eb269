//===- Calls.h - The calls between lowered device functions ---------------===//

#ifndef DISC_RAL_LIB_CONVERSION_GPUTOCUDA_CALLS_H
#define DISC_RAL_LIB_CONVERSION_GPUTOCUDA_CALLS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::disc_ral {

/// The call graph of a module's `llvm.func`s that have a body. One more node,
/// the module itself, is what a call through a pointer calls. It calls every
/// function whose address is taken.
class DeviceCalls {
public:
  explicit DeviceCalls(gpu::GPUModuleOp module);

  /// Null for a function without a body.
  Operation *getCallee(LLVM::CallOp call) const { return callees.lookup(call); }
  /// Whether a call of `node` can lead to recursion.
  bool mayRecurse(Operation *node) const { return open.lookup(node) != 0; }
  /// Adds to `nodes` all that must take an argument if those do.
  void addCallers(SetVector<Operation *> &nodes) const;

private:
  Operation *indirect;
  DenseMap<Operation *, Operation *> callees;
  DenseMap<Operation *, SmallVector<Operation *>> callers;
  SmallVector<Operation *> addressed;
  /// How many of a node's calls are not known to end.
  DenseMap<Operation *, unsigned> open;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_GPUTOCUDA_CALLS_H
