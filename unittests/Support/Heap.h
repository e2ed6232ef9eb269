//===- Heap.h - Counts allocations, and makes them fail ---------*- C++ -*-===//

#ifndef DISC_RAL_TEST_UNIT_SUPPORT_HEAP_H
#define DISC_RAL_TEST_UNIT_SUPPORT_HEAP_H

#include <cstdint>

namespace disc_ral::test {

/// The calls of `operator new` that this thread has made.
long countHeapAllocations();

/// What the process holds.
struct Footprint {
  static Footprint measure();

  /// From `operator new`.
  int64_t objects;
  /// From `malloc`, and so from the loader too.
  int64_t heapBytes;
  int64_t residentBytes;
  int64_t libraries;
  int64_t files;
};

/// While it lives, it counts the calls of `operator new`, `posix_memalign` and
/// `pthread_create` that any thread makes outside the stand-in driver. The
/// first `budget` succeed. The next one fails, and if `lasts`, all later ones.
class Shortage {
public:
  Shortage(long &budget, bool lasts);
  Shortage(const Shortage &) = delete;
  Shortage &operator=(const Shortage &) = delete;
  /// Leaves in `budget` what remains of it, which is negative after a failure.
  ~Shortage();

private:
  long &budget;
};

} // namespace disc_ral::test

#endif // DISC_RAL_TEST_UNIT_SUPPORT_HEAP_H
