//===- Timing.h - Times rivals in turns -------------------------*- C++ -*-===//

#ifndef DISC_RAL_BENCHMARKS_SUPPORT_TIMING_H
#define DISC_RAL_BENCHMARKS_SUPPORT_TIMING_H

#include <functional>
#include <vector>

namespace disc_ral::bench {

/// Returns each side's median time in seconds.
///
/// The sides take turns, so that a drift in the machine's speed affects all of
/// them. A turn is a pause in which the previous side's workers go idle, a run
/// that warms this side's caches and workers, and a timed run.
std::vector<double> timeInTurns(const std::vector<std::function<void()>> &sides,
                                int repetitions);

} // namespace disc_ral::bench

#endif // DISC_RAL_BENCHMARKS_SUPPORT_TIMING_H
