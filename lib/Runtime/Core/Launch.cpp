//===- Launch.cpp - Launch geometry ---------------------------------------===//

#include "Core/Launch.h"
#include "Core/Error.h"

#include <algorithm>

using namespace disc_ral::runtime;

[[noreturn]] static void blame(const disc_ral_kernel_t &kernel,
                               const char *location,
                               const std::string &message) {
  try {
    throwMessage(DISC_RAL_ERROR_FAILED, location, message);
  } catch (Error &error) {
    error.kernel = kernel.name;
    throw;
  }
}

void disc_ral::runtime::rejectUnlessEmpty(const Launch &launch) {
  auto reject = [&](const auto &...pieces) {
    blame(*launch.kernel, nullptr,
          concat("cannot launch kernel '", launch.kernel->name,
                 "': ", pieces...));
  };
  const char *axisNames[] = {"x", "y", "z"};
  const int64_t *grid = launch.grid, *block = launch.block;

  for (int axis = 0; axis < 3; ++axis) {
    if (grid[axis] < 0)
      reject("grid size ", axisNames[axis], " is negative: ", grid[axis]);
    if (block[axis] < 0)
      reject("block size ", axisNames[axis], " is negative: ", block[axis]);
  }
  if (launch.sharedBytes < 0)
    reject("the dynamic shared memory size is negative: ", launch.sharedBytes);
  if (std::count(grid, grid + 3, 0) || std::count(block, block + 3, 0))
    return;

  for (int axis = 0; axis < 3; ++axis) {
    if (grid[axis] > maxGrid[axis])
      reject("grid size ", axisNames[axis], " is ", grid[axis],
             ", over the limit of ", maxGrid[axis]);
    if (block[axis] > maxBlock[axis])
      reject("block size ", axisNames[axis], " is ", block[axis],
             ", over the limit of ", maxBlock[axis]);
    int32_t required = launch.kernel->block[axis];
    if (required && required != block[axis])
      reject("block size ", axisNames[axis], " is ", block[axis],
             ", but the kernel requires ", required);
  }
  int64_t threads = block[0] * block[1] * block[2];
  if (threads > maxBlockThreads)
    reject("a block of ", block[0], "x", block[1], "x", block[2], " has ",
           threads, " threads, over the limit of ", maxBlockThreads);
  reject(launch.sharedBytes,
         " bytes of dynamic shared memory are over the limit of ",
         maxSharedBytes);
}

void disc_ral::runtime::checkClusters(const Launch &launch) {
  const int64_t *grid = launch.grid, *cluster = launch.cluster;
  auto reject = [&](const auto &...pieces) {
    blame(*launch.kernel, nullptr,
          concat("cannot launch kernel '", launch.kernel->name,
                 "': a cluster of ", cluster[0], "x", cluster[1], "x",
                 cluster[2], pieces...));
  };
  if (*std::min_element(cluster, cluster + 3) < 1)
    reject(" has a size that is not positive");
  if (*std::max_element(cluster, cluster + 3) > maxClusterBlocks ||
      cluster[0] * cluster[1] * cluster[2] > maxClusterBlocks)
    reject(" is over the limit of ", maxClusterBlocks, " blocks");
  for (int axis = 0; axis < 3; ++axis)
    if (grid[axis] % cluster[axis])
      reject(" does not divide the grid of ", grid[0], "x", grid[1], "x",
             grid[2]);
}

void disc_ral::runtime::throwKernelFailure(const disc_ral_kernel_t &kernel,
                                           const char *message,
                                           const char *location) {
  blame(kernel, location,
        concat("kernel '", kernel.name, "' failed: ", message ? message : ""));
}
