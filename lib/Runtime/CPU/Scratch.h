//===- Scratch.h - One thread's kernel memory -------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CPU_SCRATCH_H
#define DISC_RAL_RUNTIME_CPU_SCRATCH_H

#include "disc-ral-c/module.h"

#include <cstdlib>

namespace disc_ral::runtime {

/// Grows to the largest request and stays there.
class Scratch {
public:
  Scratch() = default;
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() { std::free(data); }

  /// Returns false if `bytes` cannot be had.
  bool reserve(int64_t bytes) noexcept {
    return uint64_t(bytes) <= capacity || grow(bytes);
  }
  void *get() const { return data; }

private:
  bool grow(uint64_t bytes) noexcept {
    void *larger = nullptr;
    if (bytes > SIZE_MAX / 2 ||
        posix_memalign(&larger, DISC_RAL_SCRATCH_ALIGNMENT, bytes) != 0)
      return false;
    std::free(data);
    data = larger;
    capacity = bytes;
    return true;
  }

  void *data = nullptr;
  uint64_t capacity = 0;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CPU_SCRATCH_H
