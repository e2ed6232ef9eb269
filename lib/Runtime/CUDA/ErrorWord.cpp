//===- ErrorWord.cpp - Assertions in CUDA kernels -------------------------===//

#include "CUDA/ErrorWord.h"

using namespace disc_ral::runtime;

void ErrorWord::open() {
  for (const disc_ral_kernel_t &kernel : kernels) {
    if (assertionsOf(kernel).size() == 0)
      continue;
    // With unified addressing, the GPU sees it at the same address.
    void *memory = nullptr;
    driver.check(driver.cuMemHostAlloc(&memory, sizeof(uint64_t),
                                       CU_MEMHOSTALLOC_DEVICEMAP),
                 "allocate the kernels' error word");
    word = static_cast<uint64_t *>(memory);
    *word = 0;
    return;
  }
}

void ErrorWord::close() noexcept {
  if (word)
    driver.cuMemFreeHost(const_cast<uint64_t *>(word));
}

void **ErrorWord::extend(const Launch &launch) {
  tag = launch.kernelIndex;
  parameters.assign(launch.parameters,
                    launch.parameters + launch.kernel->num_parameters);
  parameters.push_back(static_cast<void *>(&word));
  parameters.push_back(&tag);
  return parameters.data();
}

Error ErrorWord::take() noexcept {
  uint64_t value = *word;
  *word = 0;
  uint32_t index = value >> 32, number = uint32_t(value) - 1;
  try {
    if (index >= kernels.size() ||
        number >= assertionsOf(kernels[index]).size())
      throwError(DISC_RAL_ERROR_DEVICE, "a kernel overwrote the error word");
    const disc_ral_assertion_t &assertion =
        assertionsOf(kernels[index])[number];
    throwKernelFailure(kernels[index], assertion.message, assertion.location);
  } catch (...) {
    return currentError();
  }
}
