//===- Launch.h - Launch geometry -------------------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_LAUNCH_H
#define DISC_RAL_RUNTIME_CORE_LAUNCH_H

#include "disc-ral-c/module.h"

namespace disc_ral::runtime {

class Execution;

struct Launch {
  const disc_ral_kernel_t *kernel;
  uint32_t kernelIndex;
  int32_t sharedBytes;
  int64_t grid[3];
  int64_t block[3];
  void **parameters;
  bool hasClusters = false;
  int64_t cluster[3] = {1, 1, 1};
  /// Where a checked kernel learns the bounds of its buffers.
  const Execution *execution = nullptr;
};

/// CUDA's limits, which hold on every device so that a program that passes on
/// the CPU also launches on a GPU.
inline constexpr int64_t maxGrid[3] = {INT32_MAX, 65535, 65535};
inline constexpr int64_t maxBlock[3] = {1024, 1024, 64};
inline constexpr int64_t maxBlockThreads = 1024;
inline constexpr int32_t maxSharedBytes = 227 * 1024;
/// Blocks per cluster. Above the portable size, a kernel has to opt in.
inline constexpr int64_t maxPortableClusterBlocks = 8;
inline constexpr int64_t maxClusterBlocks = 16;

/// Whether the launch is valid and has work to do.
inline bool isRunnable(const Launch &launch) {
  for (int axis = 0; axis < 3; ++axis) {
    int32_t required = launch.kernel->block[axis];
    if (launch.grid[axis] < 1 || launch.grid[axis] > maxGrid[axis] ||
        launch.block[axis] < 1 || launch.block[axis] > maxBlock[axis] ||
        (required && required != launch.block[axis]))
      return false;
  }
  return launch.block[0] * launch.block[1] * launch.block[2] <=
             maxBlockThreads &&
         launch.sharedBytes >= 0 && launch.sharedBytes <= maxSharedBytes;
}

/// For a launch that is not runnable: returns if it is merely empty, and
/// otherwise throws the limit that it breaks.
void rejectUnlessEmpty(const Launch &launch);

/// Throws unless the clusters divide the grid and are within the limit.
void checkClusters(const Launch &launch);

/// Reports a failed assertion, in the same words on every device.
[[noreturn]] void throwKernelFailure(const disc_ral_kernel_t &kernel,
                                     const char *message, const char *location);

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_LAUNCH_H
