//===- ThreadLowering.h - A flat kernel in the LLVM dialect ---------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_THREADLOWERING_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_THREADLOWERING_H

#include "Strings.h"
#include "Threads.h"

namespace mlir::disc_ral {

/// Replaces the ops of one kernel that have no conversion pattern. Each
/// `replace` does nothing to an op of another kind.
class ThreadLowering {
public:
  ThreadLowering(CpuKernelOp kernel, const SymbolTable &symbols,
                 const LLVMTypeConverter &converter)
      : function(symbols.lookup<func::FuncOp>(kernel.getFunction())),
        kernel(kernel), symbols(symbols), converter(converter),
        b(kernel.getLoc(), kernel.getContext()) {}

  // Ids, prints and assertions: LowerLaunch.cpp

  void replaceId(Operation *op);
  void replaceReport(Operation *op, StringTable &strings);

  // Memory: LowerMemory.cpp

  LogicalResult replaceMemory(Operation *op);

  func::FuncOp function;

private:
  Value getId(unsigned id, int64_t known = -1);
  FailureOr<Value> createFreshBuffer(Operation *op);

  CpuKernelOp kernel;
  const SymbolTable &symbols;
  const LLVMTypeConverter &converter;
  KernelBuilder b;
  /// The workgroup globals, by name.
  DenseMap<Attribute, Value> sharedBuffers;
};

/// Adds the `subgroup_mma` ops and their type, for a function that takes the
/// ids.
void populateMatrixEmulation(LLVMTypeConverter &converter,
                             RewritePatternSet &patterns);

/// Rewrites every loop and switch under `root` as `scf.while` and `scf.if`.
void normalizeControlFlow(Operation *root);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_THREADLOWERING_H
