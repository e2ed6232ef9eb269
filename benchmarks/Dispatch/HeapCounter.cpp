//===- HeapCounter.cpp - Counts the process's heap allocations ------------===//
//
// A program's own definitions of the C allocation functions take precedence
// over glibc's, for its libraries too. These count, and forward to glibc.
//
//===----------------------------------------------------------------------===//

#include "Dispatch/HeapCounter.h"

#include <atomic>
#include <cerrno>
#include <cstddef>

static std::atomic<int64_t> allocations{0};

int64_t disc_ral::bench::countHeapAllocations() { return allocations; }

extern "C" {
void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *pointer, size_t bytes);
void *__libc_memalign(size_t alignment, size_t bytes);

void *malloc(size_t bytes) noexcept {
  ++allocations;
  return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes) noexcept {
  ++allocations;
  return __libc_calloc(count, bytes);
}

void *realloc(void *pointer, size_t bytes) noexcept {
  ++allocations;
  return __libc_realloc(pointer, bytes);
}

void *memalign(size_t alignment, size_t bytes) noexcept {
  ++allocations;
  return __libc_memalign(alignment, bytes);
}

void *aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return memalign(alignment, bytes);
}

int posix_memalign(void **result, size_t alignment, size_t bytes) noexcept {
  void *pointer = memalign(alignment, bytes);
  if (!pointer)
    return ENOMEM;
  *result = pointer;
  return 0;
}
} // extern "C"
