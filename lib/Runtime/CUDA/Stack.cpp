//===- Stack.cpp - Room for kernels that recurse --------------------------===//

#include "CUDA/Stack.h"
#include "Core/StructArray.h"

#include <algorithm>
#include <mutex>

using namespace disc_ral::runtime;

/// Every thread that a GPU can hold gets this much: 2 GiB in all on an H100.
static constexpr uint64_t wantedBytes = 8192;
/// CUDA's default, which is left for its own functions, such as `malloc`.
static constexpr uint64_t spareBytes = 1024;

static size_t getStackSize(const Driver &driver) {
  size_t size = 0;
  driver.check(driver.cuCtxGetLimit(&size, CU_LIMIT_STACK_SIZE),
               "query the size of a thread's stack");
  return size;
}

uint32_t disc_ral::runtime::reserveCallDepth(const Driver &driver,
                                             const disc_ral_kernel_t &kernel,
                                             bool isJitted) {
  uint64_t frame = laterField(kernel, &disc_ral_kernel_t::frame_bytes);
  if (frame == 0)
    return UINT32_MAX;
  // The frames were measured for another GPU, or by another compiler.
  uint64_t margin = isJitted ? 2 : 1;
  uint64_t fixed = margin * kernel.stack_bytes + spareBytes;
  frame *= margin;

  // Two modules that load at once must not lower each other's size.
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  size_t size = getStackSize(driver);
  for (uint64_t room = std::max(wantedBytes, 4 * frame); fixed + room > size;
       room /= 2) {
    CUresult result = driver.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, fixed + room);
    if (room >= frame && (result == CUDA_ERROR_OUT_OF_MEMORY ||
                          result == CUDA_ERROR_INVALID_VALUE))
      continue;
    driver.check(result, "give each thread a stack of ", fixed + room,
                 " bytes");
    size = getStackSize(driver);
    break;
  }
  return size > fixed ? (size - fixed) / frame : 0;
}
