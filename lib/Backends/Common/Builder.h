//===- Builder.h - Short names for the ops that kernels are made of -------===//

#ifndef DISC_RAL_LIB_BACKENDS_COMMON_BUILDER_H
#define DISC_RAL_LIB_BACKENDS_COMMON_BUILDER_H

#include "disc-ral/Support/CoreDialects.h"

namespace mlir::disc_ral {

using Values = SmallVector<Value>;

/// Builds LLVM ops on scalars and on vectors alike, and `scf` around them.
struct KernelBuilder : ImplicitLocOpBuilder {
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  using Predicate = LLVM::ICmpPredicate;

  Type getPointerType() { return getType<LLVM::LLVMPointerType>(); }

  /// `value`, wrapped to the width of the integer or integer vector `type`.
  Value constant(Type type, int64_t value);
  Value i64(int64_t value) { return constant(getI64Type(), value); }
  Value zero(Type type) { return LLVM::ZeroOp::create(*this, type); }

  Value add(Value a, Value b) { return LLVM::AddOp::create(*this, a, b); }
  Value sub(Value a, Value b) { return LLVM::SubOp::create(*this, a, b); }
  Value mul(Value a, Value b) { return LLVM::MulOp::create(*this, a, b); }
  Value ceilDiv(Value a, int64_t b) {
    return LLVM::UDivOp::create(*this, add(a, i64(b - 1)), i64(b));
  }
  Value compare(Predicate predicate, Value a, Value b) {
    return LLVM::ICmpOp::create(*this, predicate, a, b);
  }
  Value select(Value condition, Value a, Value b) {
    return LLVM::SelectOp::create(*this, condition, a, b);
  }
  /// `a` and `b`, where null is true, and `b` may be poison if `a` is false.
  Value both(Value a, Value b) {
    return !a ? b : !b ? a : select(a, b, zero(a.getType()));
  }
  /// Extends or truncates the integer `value`.
  Value resize(Value value, Type type, bool isSigned = false);

  /// `pointer` plus `bytes`; either may be a vector.
  Value offset(Value pointer, Value bytes);
  Value offset(Value pointer, int64_t bytes) {
    return bytes == 0 ? pointer : offset(pointer, i64(bytes));
  }

  Value splat(Value scalar, unsigned width);
  Value extract(Value vector, int64_t index) {
    return LLVM::ExtractElementOp::create(*this, vector, i64(index));
  }
  Value insert(Value vector, Value element, int64_t index) {
    return LLVM::InsertElementOp::create(*this, vector, element, i64(index));
  }
  /// The elements `first`, `first + step` and so on, of `a` followed by `b`.
  Value slice(Value a, int32_t first, int32_t count, int32_t step = 1,
              Value b = nullptr);

  /// A copy of `op`, which has no regions, on other operands. It drops the
  /// flags that make poison, since lanes that are off compute on anything.
  Operation *rebuild(Operation *op, ValueRange operands, TypeRange results);

  /// `value` as the `type` that it has before or after conversion.
  Value bridge(Value value, Type type);
  /// Calls the function at `pointer`, which returns nothing. If it is variadic,
  /// it has `numFixed` parameters.
  LLVM::CallOp callPointer(Value pointer, ValueRange operands,
                           std::optional<size_t> numFixed = std::nullopt);

  /// Builds both branches; their results must have the same types.
  Values ifElse(Value condition, function_ref<Values()> whenTrue,
                function_ref<Values()> whenFalse);
  void ifThen(Value condition, function_ref<void()> whenTrue);

  /// `before` returns the condition, followed by what `after` is given.
  Values whileLoop(ValueRange initial, function_ref<Values(ValueRange)> before,
                   function_ref<Values(ValueRange)> after);
  /// Counts from zero up to the positive i64 `count`.
  void repeat(Value count, function_ref<void(Value)> body);

  /// Stack space at the start of the function that is being built.
  Value allocate(Type type, unsigned alignment = 0);
};

} // namespace mlir::disc_ral

#endif // DISC_RAL_LIB_BACKENDS_COMMON_BUILDER_H
