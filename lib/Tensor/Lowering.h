//===- Lowering.h - From graphs to calls on buffers -----------------------===//

#ifndef DISC_RAL_LIB_TENSOR_LOWERING_H
#define DISC_RAL_LIB_TENSOR_LOWERING_H

#include "Contraction.h"

namespace mlir::disc_ral {

class KernelEmitter;

/// Adds the functions and the globals that a module's kernels need. Buffers
/// have rank one, so that a reshape is free and more kernels are equal.
class Lowering {
public:
  Lowering(ModuleOp module, const Target &target)
      : target(target), module(module), symbols(module) {}

  /// Replaces the ops of `function` that can be fused by calls.
  void lower(func::FuncOp function);

  /// The buffer of a stored node, for a call that `b` is about to create.
  Value getBuffer(ImplicitLocOpBuilder &b, Graph &graph, Node &node);
  Value getBuffer(ImplicitLocOpBuilder &b, ElementsAttr constant);
  /// Adds `function` to the module, or returns an equal one that is there.
  func::FuncOp addFunction(OwningOpRef<func::FuncOp> function);

  const Target target;

private:
  void lower(Block &block, Sizes &sizes, Graveyard &graveyard);
  StringAttr getName(StringRef prefix);

  ModuleOp module;
  SymbolTable symbols;
  DenseMap<Attribute, memref::GlobalOp> globals;
  DenseMap<size_t, SmallVector<func::FuncOp, 1>> functions;
  llvm::StringMap<unsigned> counts;
};

/// Each emits the body of the function that stores `node`, and returns a word
/// for what it does.
StringRef emitDispatch(KernelEmitter &e, Node &node);
StringRef emitRowKernel(KernelEmitter &e, Node &node);
StringRef emitTileKernel(KernelEmitter &e, Node &node);
StringRef emitWinograd(KernelEmitter &e, Contraction &contraction);

/// Makes `erf` and `tanh` inline code: as library calls they would take longer
/// than the matmul before them. Also drops what the emitter left unused.
void simplifyMath(func::FuncOp function);

using RunPipeline = function_ref<LogicalResult(OpPassManager &, Operation *)>;

/// Rewrites `function` into `linalg.generic`, `tensor` and `arith` ops.
LogicalResult normalize(func::FuncOp function, RunPipeline run);

/// Makes a tree of each concatenation that has too many inputs for one kernel.
void splitLongConcats(func::FuncOp function);

/// Bufferizes the rest of each long chain of insertions into one tensor. None
/// may add dimensions.
void bufferizeLongInsertions(func::FuncOp function);

/// Tells `bufferize` that the program frees these buffers itself.
void keepOwnAllocations(func::FuncOp function);

/// Bufferizes what is left in `functions`, and frees their buffers.
LogicalResult bufferize(ModuleOp module, ArrayRef<func::FuncOp> functions,
                        RunPipeline run);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_TENSOR_LOWERING_H
