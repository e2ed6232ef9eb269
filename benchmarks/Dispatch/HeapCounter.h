//===- HeapCounter.h - Counts the process's heap allocations ----*- C++ -*-===//

#ifndef DISC_RAL_BENCHMARKS_DISPATCH_HEAPCOUNTER_H
#define DISC_RAL_BENCHMARKS_DISPATCH_HEAPCOUNTER_H

#include <cstdint>

namespace disc_ral::bench {

/// The calls of `malloc` and its relatives so far, from any thread or library.
/// That includes `operator new`.
int64_t countHeapAllocations();

} // namespace disc_ral::bench

#endif // DISC_RAL_BENCHMARKS_DISPATCH_HEAPCOUNTER_H
