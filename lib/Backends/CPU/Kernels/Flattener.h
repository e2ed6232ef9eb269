//===- Flattener.h - A kernel as one structured LLVM function -------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_FLATTENER_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_FLATTENER_H

#include "Backends/Common/Builder.h"
#include "ScalarKernel.h"
#include "Strings.h"

namespace mlir::disc_ral {

/// Does the work of `flatten`.
class Flattener {
public:
  Flattener(gpu::GPUFuncOp kernel, const SymbolTable &kernelSymbols,
            const KernelOptions &options, const llvm::DataLayout &layout);
  OwningOpRef<ModuleOp> run();

private:
  // Flatten.cpp

  LogicalResult copyKernel();
  void copySymbols(bool onlyFunctions);
  LogicalResult convert();

  // Ids, prints and assertions: FlattenLaunch.cpp

  Value getId(unsigned id, int64_t known = -1);
  void replaceId(Operation *op);
  void replaceReport(Operation *op);

  // Memory: FlattenMemory.cpp

  FailureOr<Value> createBuffer(Location loc, MemRefType type,
                                Buffer::Kind kind, uint64_t alignment = 0);
  FailureOr<Value> createFreshBuffer(Operation *op);
  LogicalResult replaceMemory(Operation *op);

  gpu::GPUFuncOp kernel;
  const SymbolTable &kernelSymbols;
  const KernelOptions &options;
  KernelBuilder b;
  LLVMTypeConverter converter;
  OwningOpRef<ModuleOp> module;
  SymbolTableCollection symbolTables;
  SymbolTable &symbols;
  StringTable strings;
  func::FuncOp function;
  /// The workgroup globals, by name.
  DenseMap<Attribute, Value> sharedBuffers;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_FLATTENER_H
