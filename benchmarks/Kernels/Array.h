//===- Array.h - A kernel's buffer in host memory ---------------*- C++ -*-===//

#ifndef DISC_RAL_BENCHMARKS_KERNELS_ARRAY_H
#define DISC_RAL_BENCHMARKS_KERNELS_ARRAY_H

#include "disc-ral/Runtime/Runtime.h"

#include <vector>

namespace disc_ral::bench {

using Shape = std::vector<int64_t>;

/// A dense array of `f32`, `i32` or `i8`, which starts as zeros.
class Array {
public:
  Array(int32_t element, const Shape &shape);

  template <typename T = void>
  T *data() {
    return reinterpret_cast<T *>(chunks.data());
  }
  template <typename T = void>
  const T *data() const {
    return reinterpret_cast<const T *>(chunks.data());
  }
  int64_t size() const { return count; }
  size_t bytes() const { return count * disc_ral_element_bytes(element); }

  /// Borrows from the array.
  disc_ral_value_t asInput();

  /// The largest difference between an element and the reference's, divided by
  /// the magnitude of the latter, or by the reference's mean magnitude if that
  /// is larger. Infinite if either side holds a NaN or an infinity.
  double errorAgainst(const Array &reference) const;

private:
  /// Aligned as PoCL aligns its buffers.
  struct alignas(128) Chunk {
    unsigned char bytes[128];
  };

  double at(int64_t index) const;

  int32_t element;
  Shape shape;
  int64_t count = 1;
  std::vector<Chunk> chunks;
};

} // namespace disc_ral::bench

#endif // DISC_RAL_BENCHMARKS_KERNELS_ARRAY_H
