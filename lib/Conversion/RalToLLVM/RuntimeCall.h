//===- RuntimeCall.h - Builds one call of disc_ral_call -------------------===//

#ifndef DISC_RAL_LIB_CONVERSION_RALTOLLVM_RUNTIMECALL_H
#define DISC_RAL_LIB_CONVERSION_RALTOLLVM_RUNTIMECALL_H

#include "Lowering.h"

namespace mlir::disc_ral {

/// Fills the argument pack of the function around `op`, and calls the runtime.
/// The function must have a context. `finishFunction` checks the status.
class RuntimeCall {
public:
  /// `context` defaults to the function's own.
  RuntimeCall(ModuleLowering &lowering, Operation *op,
              ConversionPatternRewriter &rewriter, Value context = nullptr);

  RuntimeCall &add(Value operand);
  RuntimeCall &addInteger(unsigned width, int64_t value);
  RuntimeCall &addString(StringRef text);

  /// Stores `values`, which take eight bytes each, and returns their address.
  Value spillWords(ValueRange values);
  /// Stores `pointers` as an array, and returns its address.
  Value spillPointers(ValueRange pointers);
  /// Stores `value`, and returns its address.
  Value spill(Value value);

  SmallVector<Value> emit(StringRef name, TypeRange results = {});

private:
  Value reserve(int64_t bytes);
  Value getElement(Value array, Type element, int32_t index);
  Value spillArray(ValueRange values, Type element);

  ModuleLowering &lowering;
  ConversionPatternRewriter &rewriter;
  Location loc;
  Frame &frame;
  Value context;
  int64_t usedBytes = 0;
  SmallVector<Value> arguments;
};

/// An upper bound on the bytes that a value of the LLVM `type` takes.
int64_t getStorageBytes(Type type);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_RALTOLLVM_RUNTIMECALL_H
