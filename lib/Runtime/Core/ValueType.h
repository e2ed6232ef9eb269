//===- ValueType.h - Element types and ranks --------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_VALUETYPE_H
#define DISC_RAL_RUNTIME_CORE_VALUETYPE_H

#include "disc-ral-c/module.h"

#include <optional>
#include <string>
#include <string_view>

namespace disc_ral::runtime {

/// Zero for an unknown element type.
constexpr int64_t elementBytes(int32_t element) {
  int64_t size = 0;
#define DISC_RAL_MATCH(name, value, spelling, bytes)                           \
  if (element == (name))                                                       \
    size = (bytes);
  DISC_RAL_ELEMENT_TYPES(DISC_RAL_MATCH)
#undef DISC_RAL_MATCH
  return size;
}

/// As much of a type as a call name holds.
struct ValueType {
  int32_t element = DISC_RAL_UNUSED;
  int32_t rank = DISC_RAL_SCALAR;

  /// Reads `f32` or `m2df32`.
  static std::optional<ValueType> parse(std::string_view text);

  /// As MLIR would print it; with `?` for each size if `sizes` is null.
  std::string describe(const int64_t *sizes = nullptr) const;

  bool operator!=(const ValueType &other) const {
    return element != other.element || rank != other.rank;
  }
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_VALUETYPE_H
