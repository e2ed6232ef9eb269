//===- Buffers.h - A case's memory on the GPU -------------------*- C++ -*-===//

#ifndef DISC_RAL_BENCHMARKS_GPU_BUFFERS_H
#define DISC_RAL_BENCHMARKS_GPU_BUFFERS_H

#include "Application.h"
#include "Elements.h"
#include "Plan.h"

#include <deque>

namespace bench {

using disc_ral::test::addressOf;
using disc_ral::test::Application;
using disc_ral::test::require;

class Memory {
public:
  explicit Memory(size_t bytes) : bytes(bytes) {
    require(cuMemAlloc(&address, bytes));
  }
  Memory(const Memory &) = delete;
  ~Memory() { cuMemFree(address); }

  void *data() const { return reinterpret_cast<void *>(address); }

  const size_t bytes;
  CUdeviceptr address = 0;
};

struct Buffer : Memory {
  /// Fills an input or a constant.
  Buffer(const plan::Buffer &planned, uint64_t seed, CUstream stream);

  const plan::Buffer &planned;
  const Element &element;
};

using Buffers = std::deque<Buffer>;

std::vector<const Buffer *> withRole(const Buffers &buffers, const char *role);

/// Reads memory of any kind, in stream order.
std::string download(const void *data, size_t bytes, CUstream stream);

} // namespace bench

#endif // DISC_RAL_BENCHMARKS_GPU_BUFFERS_H
