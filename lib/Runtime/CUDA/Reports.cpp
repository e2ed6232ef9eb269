//===- Reports.cpp - Failures and prints of CUDA kernels ------------------===//

#include "CUDA/Reports.h"

using namespace disc_ral::runtime;

void Reports::open() {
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
    return prints.open();
  }
}

void Reports::close() noexcept {
  prints.close();
  if (word)
    driver.cuMemFreeHost(const_cast<uint64_t *>(word));
}

std::vector<int32_t> Reports::getAddedSizes(const disc_ral_kernel_t &kernel) {
  if (assertionsOf(kernel).size() == 0)
    return {};
  std::vector<int32_t> sizes = {DISC_RAL_PARAMETER_POINTER, sizeof(tag)};
  if (printsOf(kernel).size())
    sizes.insert(sizes.end(), 2, DISC_RAL_PARAMETER_POINTER);
  if (mayRecurse(kernel))
    sizes.push_back(sizeof(depth));
  return sizes;
}

void **Reports::extend(const Launch &launch, uint32_t callDepth) {
  depth = callDepth;
  tag = launch.kernelIndex;
  parameters.assign(launch.parameters,
                    launch.parameters + launch.kernel->num_parameters);
  parameters.push_back(static_cast<void *>(&word));
  parameters.push_back(&tag);
  if (printsOf(*launch.kernel).size()) {
    parameters.push_back(static_cast<void *>(&prints.records));
    parameters.push_back(&prints.cursor);
  }
  if (mayRecurse(*launch.kernel))
    parameters.push_back(&depth);
  return parameters.data();
}

std::optional<Error> Reports::take() noexcept {
  std::optional<Error> failure = takeFailure();
  try {
    prints.flush();
  } catch (...) {
    if (!failure)
      failure = currentError();
  }
  return failure;
}

std::optional<Error> Reports::takeAfterFault() noexcept {
  disc_ral_error_destroy(catchErrors([&] { prints.flush(); }));
  return takeFailure();
}

std::optional<Error> Reports::takeFailure() noexcept {
  if (!word || *word == 0)
    return std::nullopt;
  uint64_t value = *word;
  *word = 0;
  ++numTaken;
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
