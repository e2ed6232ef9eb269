//===- Structure.h - Makes kernel code structured and flat ----------------===//

#ifndef DISC_RAL_SUPPORT_STRUCTURE_H
#define DISC_RAL_SUPPORT_STRUCTURE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::disc_ral {

/// Lifts the branches in every region of `op` to `scf`, which leaves each with
/// one block, and dissolves `scf.execute_region` and `memref.alloca_scope`.
LogicalResult liftToStructuredControlFlow(Operation *op);

/// Moves the `gpu.module`s and `gpu.binary`s of `module` to its start. After
/// each pass, upstream's verifier searches from there for every launch's
/// kernels, and then passes no function on the way.
void moveKernelsToFront(ModuleOp module);

/// Replaces `op` by a chain of `scf.if`.
void replaceWithIfs(scf::IndexSwitchOp op);

/// If `op` is an `scf.parallel`, or an `scf.forall` on buffers, replaces it by
/// a nest of `scf.for`.
LogicalResult serializeLoop(Operation *op);

/// Whether `function` takes, makes or returns a tensor.
bool hasTensors(func::FuncOp function);

/// Inlines each `func.call` under `root` whose callee `shouldInline` accepts,
/// then the calls that this brings in. The callees' branches are lifted first,
/// so a call may stand in any region. Recursion is an error that ends in `why`.
LogicalResult inlineCalls(Operation *root, const SymbolTable &symbols,
                          function_ref<bool(func::FuncOp)> shouldInline,
                          StringRef why);

} // namespace mlir::disc_ral

#endif // DISC_RAL_SUPPORT_STRUCTURE_H
