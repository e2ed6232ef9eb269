//===- Heap.cpp - Counts allocations, and makes them fail -----------------===//

#include "Support/Heap.h"

#ifdef DISC_RAL_HAS_STANDIN
#include "StandIn.h"
#endif

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <dirent.h>
#include <link.h>
#include <malloc.h>
#include <new>
#include <pthread.h>
#include <unistd.h>

#ifdef DISC_RAL_SANITIZED
#include <sanitizer/allocator_interface.h>
#endif

using namespace disc_ral::test;

/// Any other order would hide races from ThreadSanitizer.
static constexpr auto relaxed = std::memory_order_relaxed;

static thread_local long heapAllocations;
static std::atomic<long> liveObjects, remaining;
static std::atomic<bool> isShort, staysShort;

static bool mustFail() {
  if (!isShort.load(relaxed))
    return false;
#ifdef DISC_RAL_HAS_STANDIN
  if (disc_ral_standin_is_serving())
    return false;
#endif
  long left = remaining.fetch_sub(1, relaxed);
  return left == 0 || (left < 0 && staysShort.load(relaxed));
}

Shortage::Shortage(long &budget, bool lasts) : budget(budget) {
  remaining = budget;
  staysShort = lasts;
  isShort = true;
}

Shortage::~Shortage() {
  isShort = false;
  budget = remaining;
}

// The linker sends the calls here.
extern "C" {
decltype(posix_memalign) __real_posix_memalign;
decltype(pthread_create) __real_pthread_create;

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size) {
  return mustFail() ? ENOMEM : __real_posix_memalign(memory, alignment, size);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument) {
  return mustFail()
             ? EAGAIN
             : __real_pthread_create(thread, attributes, start, argument);
}
}

static void *tryAllocate(size_t size, size_t alignment = 16) noexcept {
  ++heapAllocations;
  void *memory = nullptr;
  if (__wrap_posix_memalign(&memory, std::max<size_t>(alignment, 16),
                            std::max<size_t>(size, 1)) != 0)
    return nullptr;
  liveObjects.fetch_add(1, relaxed);
  return memory;
}

static void *orThrow(void *memory) {
  return memory ? memory : throw std::bad_alloc();
}

static void release(void *memory) noexcept {
  liveObjects.fetch_sub(memory != nullptr, relaxed);
  std::free(memory);
}

void *operator new(size_t size, const std::nothrow_t &) noexcept {
  return tryAllocate(size);
}
void *operator new(size_t size) { return orThrow(tryAllocate(size)); }
void *operator new(size_t size, std::align_val_t alignment) {
  return orThrow(tryAllocate(size, size_t(alignment)));
}
void operator delete(void *memory) noexcept { release(memory); }
void operator delete(void *memory, size_t) noexcept { release(memory); }
void operator delete(void *memory, std::align_val_t) noexcept {
  release(memory);
}
void operator delete(void *memory, size_t, std::align_val_t) noexcept {
  release(memory);
}

long disc_ral::test::countHeapAllocations() { return heapAllocations; }

static int64_t countNames(const char *path) {
  int64_t count = 0;
  DIR *folder = opendir(path);
  while (readdir(folder))
    ++count;
  closedir(folder);
  return count;
}

Footprint Footprint::measure() {
  Footprint now = {liveObjects};
#ifdef DISC_RAL_SANITIZED
  // A sanitizer keeps freed memory resident, to catch its use.
  now.heapBytes = __sanitizer_get_current_allocated_bytes();
#else
  struct mallinfo2 heap = mallinfo2();
  now.heapBytes = heap.uordblks + heap.hblkhd;
  char line[128] = {}, *second = nullptr;
  std::FILE *pages = std::fopen("/proc/self/statm", "r");
  if (!pages || !std::fgets(line, sizeof(line), pages))
    std::abort();
  std::fclose(pages);
  std::strtoll(line, &second, 10);
  now.residentBytes = std::strtoll(second, nullptr, 10) * getpagesize();
#endif
  dl_iterate_phdr(
      [](dl_phdr_info *, size_t, void *count) {
        ++*static_cast<int64_t *>(count);
        return 0;
      },
      &now.libraries);
  now.files = countNames("/proc/self/fd");
  return now;
}
