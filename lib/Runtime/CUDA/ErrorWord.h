//===- ErrorWord.h - Assertions in CUDA kernels -----------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CUDA_ERRORWORD_H
#define DISC_RAL_RUNTIME_CUDA_ERRORWORD_H

#include "CUDA/Driver.h"
#include "Core/Launch.h"
#include "Core/StructArray.h"

#include <vector>

namespace disc_ral::runtime {

/// Where a kernel reports a failed assertion. It is mapped host memory, so
/// checking it takes no driver call, and a graph can hold its address.
class ErrorWord {
public:
  ErrorWord(const Driver &driver, StructArray<disc_ral_kernel_t> kernels)
      : driver(driver), kernels(kernels) {}
  /// Allocates the word, if any kernel has an assertion.
  void open();
  void close() noexcept;

  /// The parameters for the driver, which last until the next call.
  void **parametersFor(const Launch &launch) {
    return assertionsOf(*launch.kernel).size() ? extend(launch)
                                               : launch.parameters;
  }

  bool isSet() const { return word && *word != 0; }
  /// Clears the word and describes it. No kernel may be running.
  Error take() noexcept;

private:
  void **extend(const Launch &launch);

  const Driver &driver;
  StructArray<disc_ral_kernel_t> kernels;
  volatile uint64_t *word = nullptr;
  /// The kernel's index.
  uint32_t tag = 0;
  std::vector<void *> parameters;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_ERRORWORD_H
