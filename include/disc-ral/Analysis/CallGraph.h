//===- CallGraph.h - Which functions call which ---------------------------===//

#ifndef DISC_RAL_ANALYSIS_CALLGRAPH_H
#define DISC_RAL_ANALYSIS_CALLGRAPH_H

#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::disc_ral {

/// The calls between the functions of one module or `gpu.module`, in any
/// dialect. Unlike upstream's, it knows each function's callers and uses.
class CallGraph {
public:
  using Functions = SetVector<Operation *>;

  /// With `throughPointers`, the module itself is one more node: what a call
  /// through a pointer calls. It calls every function whose address is taken.
  explicit CallGraph(const SymbolTable &symbols, bool throughPointers = false);

  /// The node that `call` calls, or null.
  Operation *getCallee(Operation *call) const { return targets.lookup(call); }
  /// A node is listed once for each call.
  ArrayRef<Operation *> getCallees(Operation *node) const;
  ArrayRef<Operation *> getCallers(Operation *node) const;
  /// The ops that call `function` by name, or take its address.
  ArrayRef<Operation *> getUses(Operation *function) const;
  /// The functions whose address is taken.
  const Functions &getAddressed() const { return addressed; }

  /// Each adds to `nodes` those at any remove.
  void addCallees(Functions &nodes) const;
  void addCallers(Functions &nodes) const;

  /// The functions that have an op which `matches`, and their callers.
  Functions findReaching(function_ref<bool(Operation *)> matches) const;
  /// The functions that are called from where no context can be passed: from a
  /// `gpu.launch`, through a pointer, or from what is not a `func.func`.
  Functions findPinned() const;

  /// Whether a call of `node` can lead to recursion.
  bool mayRecurse(Operation *node) const { return open.lookup(node) != 0; }
  /// Whether `node` can call itself.
  bool isRecursive(Operation *node) const;

private:
  using Edges = DenseMap<Operation *, SmallVector<Operation *, 2>>;

  Operation *module;
  DenseMap<Operation *, Operation *> targets;
  Edges callees, callers, uses;
  Functions addressed;
  /// How many of a node's calls are not known to end.
  DenseMap<Operation *, unsigned> open;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_ANALYSIS_CALLGRAPH_H
