//===- Declarations.h - Fits a launch to its kernel's declaration ---------===//

#ifndef DISC_RAL_LIB_CONVERSION_RALTOLLVM_DECLARATIONS_H
#define DISC_RAL_LIB_CONVERSION_RALTOLLVM_DECLARATIONS_H

#include "Lowering.h"

namespace mlir::disc_ral {

/// The bytes that a value of the LLVM `type` takes as a kernel's parameter.
uint64_t getParameterBytes(Type type);

/// One parameter, which takes the next of the launch's values.
struct DeclaredParameter {
  /// For a struct or array that is built from its fields, the offset of each.
  /// Empty for a parameter that is one value as it stands.
  SmallVector<uint64_t, 0> offsets;
  uint64_t bytes = 0;
};

/// How a launch's operands become its kernel's parameters.
struct LaunchPlan {
  /// Whether a memref gives one pointer, and not its descriptor's fields.
  bool barePointers = false;
  /// Empty if the kernel declares none. Each value is then a parameter.
  SmallVector<DeclaredParameter, 0> parameters = {};
};

/// Plans a launch of a precompiled kernel, whose `operands` have been converted
/// to the types `converted`. Reports operands that do not fit the declaration.
FailureOr<LaunchPlan> planLaunch(ModuleLowering &lowering, CallOp launch,
                                 const TypeConverter &converter,
                                 TypeRange operands, TypeRange converted);

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_CONVERSION_RALTOLLVM_DECLARATIONS_H
