//===- Signatures.h - What each call of the runtime takes -----------------===//

#ifndef DISC_RAL_DIALECT_RAL_IR_SIGNATURES_H
#define DISC_RAL_DIALECT_RAL_IR_SIGNATURES_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <string_view>

namespace mlir::disc_ral {

/// What a `disc_ral.call` has, and what the runtime is passed for it.
enum class Parameter : uint8_t {
  /// Follows the last parameter.
  End,

  // Each of these is one constant.

  /// An integer, passed as an `int64_t`.
  Number,
  /// A string, passed as its address.
  Text,
  /// `@module::@kernel`, passed as its index among the device's kernels.
  Kernel,
  /// The memory of the Global that follows. Only the descriptor gets it.
  Memory,
  /// A `memref.global`, passed as its index among the device's globals.
  Global,
  /// An entry's name, passed as its index among the device's entries.
  Entry,

  // Each of these is one operand.

  /// An `i1` that is not passed. The call, which fails, is made if it is false.
  Assertion,
  Int32,
  /// An `index`, `i32` or `i64`, passed as an `int64_t`.
  Size,
  /// A memref, passed as its allocated pointer.
  Allocation,
  /// A memref, passed as its element's bytes, its rank and its descriptor's
  /// address.
  View,
  /// A memref like the View, passed as its descriptor's address.
  SecondView,
  /// An element of the View, passed as its address.
  Element,

  // Each of these is all the remaining operands.

  /// The result's dynamic sizes, passed as its bytes.
  Shape,
  /// Passed as their count, and the address of an array of them.
  Tokens,
  /// Passed as the address of an array with the address of each parameter.
  KernelOperands,
  /// Scalars, passed as the address of their kinds, and that of their values.
  Printed,
  /// Passed one by one, a memref as its descriptor's fields.
  HandlerOperands,
  /// Memrefs, passed as their count, and the address of an array with the
  /// address of each one's allocated pointer.
  Allocations,
  /// Indices, passed as their count and the address of an array of them.
  Indices,
};

constexpr bool isConstant(Parameter p) { return p < Parameter::Assertion; }
constexpr bool isVariadic(Parameter p) { return p >= Parameter::Shape; }

/// What a `disc_ral.call` yields.
enum class Returned : uint8_t {
  Nothing,
  Token,
  /// A memref of the Shape, at the pointer that the runtime returns.
  NewBuffer,
  /// A memref of the Global's type, at the pointer that the runtime returns.
  GlobalBuffer,
  /// Any number of values, a memref as one descriptor.
  HandlerResults,
  /// A dense memref like the View, at the pointer that the runtime returns.
  DenseBuffer,
  /// A `!nvgpu.tensormap.descriptor`, which is the pointer that is returned.
  TensorMap,
};

struct Signature {
  ArrayRef<Parameter> getParameters() const;
  /// The number of operands in front of the variadic ones.
  size_t getNumFixedOperands() const;

  /// A built-in call's name in the IR, and its `DISC_RAL_CALL_` name.
  std::string_view callee, callName;
  Returned returned;
  /// In the order in which they are passed.
  Parameter parameters[13];
};

/// The built-in call with that name in the IR, or null.
const Signature *findBuiltin(StringRef callee);

/// The built-in call with that `DISC_RAL_CALL_` name, which must be one.
const Signature &getBuiltin(StringRef callName);

const Signature &getHandlerSignature(bool hasConfig);

} // namespace mlir::disc_ral

#endif // DISC_RAL_DIALECT_RAL_IR_SIGNATURES_H
