//===- Array.h - A value that the host holds --------------------*- C++ -*-===//

#ifndef DISC_RAL_HOST_VALUES_ARRAY_H
#define DISC_RAL_HOST_VALUES_ARRAY_H

#include "disc-ral-c/runtime.h"

#include <string>
#include <vector>

namespace disc_ral::host {

/// Row-major, without gaps, in the host's byte order. With no sizes it stands
/// for a scalar or a rank-0 memref alike.
struct Array {
  static Array copyOf(const disc_ral_value_t &value);

  /// The size that `bytes` must have. Throws if that overflows.
  size_t countBytes() const;
  std::vector<int64_t> getStrides() const;
  /// The type's element if the data may stand for that, and else its own.
  int32_t getElementFor(const disc_ral_type_t &type) const;

  int32_t element = DISC_RAL_UNUSED;
  std::vector<int64_t> sizes;
  std::string bytes;
  /// It is from a file that does not say which 8-bit float it holds, so it is
  /// the one that an entry asks for.
  bool isAnyFloat8 = false;
};

/// An Array laid out as an entry's input type asks.
class Argument {
public:
  /// What cannot be made to fit is passed as it is, for the runtime to refuse.
  Argument(const Array &array, const disc_ral_type_t &type);

  /// Borrows from this object.
  disc_ral_value_t getValue();

private:
  int32_t element;
  int32_t rank;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  std::vector<char> storage;
  size_t dataOffset = 0;
};

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_VALUES_ARRAY_H
