//===- Scalarizer.h - Splits a thread's vectors and aggregates ------------===//

#ifndef DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SCALARIZER_H
#define DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SCALARIZER_H

#include "Backends/Common/Builder.h"
#include "Backends/Common/TypeLayout.h"
#include "ScalarKernel.h"

namespace mlir::disc_ral {

/// Copies a function op by op, with a list of scalars for each of its values.
/// What copies an op returns the scalars of its results.
class Scalarizer {
public:
  Scalarizer(LLVM::LLVMFuncOp source, TypeLayout &layout)
      : source(source), layout(layout),
        b(source.getLoc(), source.getContext()) {}
  /// Null after an error.
  OwningOpRef<func::FuncOp> run();

private:
  // Control flow and aggregates: Scalarize.cpp

  Values get(ValueRange values);
  Value getOne(Value value) { return scalars.at(value)[0]; }
  /// Hands out `flat` to `values`, each taking as many as it has leaves.
  void set(ValueRange values, ValueRange flat);
  Values refuse(Operation *op, const Twine &why);
  /// Returns the scalars of the terminator's operands.
  Values copyBlock(Block &block, ValueRange arguments = {});
  Values copy(Operation *op);

  // Values: ScalarizeValues.cpp

  Values copyConstant(Operation *op, Type type, Attribute value);
  Values copyBitcast(LLVM::BitcastOp op);
  Values copyReduction(Operation *op, StringRef kind);
  Values copyElementwise(Operation *op);
  Value divide(Operation *op, Value dividend, Value divisor);

  // Memory: ScalarizeMemory.cpp

  Value addBuffer(CpuBufferKind kind, Type type, int64_t count,
                  uint64_t alignment);
  LogicalResult checkBuffers();
  Values copyAlloca(LLVM::AllocaOp op);
  Values copyGlobal(LLVM::AddressOfOp op);
  Values copyAddress(LLVM::GEPOp op);
  Values copyLoad(LLVM::LoadOp op);
  Values copyStore(LLVM::StoreOp op);
  Values copyMasked(Operation *op);
  Value load(Type type, Value pointer, uint64_t alignment);
  void store(Value value, Value pointer, uint64_t alignment);
  uint64_t getLeafAlignment(std::optional<uint64_t> whole, const Leaf &leaf);

  LLVM::LLVMFuncOp source;
  TypeLayout &layout;
  KernelBuilder b;
  ScalarKernel kernel;
  DenseMap<Value, Values> scalars;
  DenseMap<Attribute, Value> sharedGlobals;
  bool refused = false;
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_CPU_KERNELS_SCALARIZER_H
