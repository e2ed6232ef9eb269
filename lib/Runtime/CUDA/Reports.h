//===- Reports.h - Failures and prints of CUDA kernels ----------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CUDA_REPORTS_H
#define DISC_RAL_RUNTIME_CUDA_REPORTS_H

#include "CUDA/PrintBuffer.h"
#include "Core/Launch.h"

#include <optional>
#include <vector>

namespace disc_ral::runtime {

/// Where kernels report a failed assertion, and what they print. Both are in
/// mapped host memory, so checking takes no driver call, and a graph can hold
/// their addresses.
class Reports {
public:
  Reports(const Driver &driver, Printer &printer,
          StructArray<disc_ral_kernel_t> kernels)
      : driver(driver), kernels(kernels), prints(driver, printer, kernels) {}
  /// Allocates what the kernels need, if anything.
  void open();
  void close() noexcept;

  /// The sizes of the parameters that `kernel` takes after the host code's.
  static std::vector<int32_t> getAddedSizes(const disc_ral_kernel_t &kernel);
  /// The parameters for the driver, which last until the next call.
  void **parametersFor(const Launch &launch, uint32_t callDepth) {
    return assertionsOf(*launch.kernel).size() ? extend(launch, callDepth)
                                               : launch.parameters;
  }

  bool isEmpty() const { return !word || (*word == 0 && prints.isEmpty()); }
  uint64_t countFailures() const { return numTaken + (word && *word != 0); }
  /// Prints what there is, and takes the failure, if any. No kernel may be
  /// running.
  std::optional<Error> take() noexcept;
  /// As `take`, once a fault may have made the context unusable.
  std::optional<Error> takeAfterFault() noexcept;

private:
  void **extend(const Launch &launch, uint32_t callDepth);
  std::optional<Error> takeFailure() noexcept;

  const Driver &driver;
  StructArray<disc_ral_kernel_t> kernels;
  PrintBuffer prints;
  volatile uint64_t *word = nullptr;
  uint64_t numTaken = 0;
  /// The kernel's index.
  uint32_t tag = 0;
  uint32_t depth = 0;
  std::vector<void *> parameters;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_REPORTS_H
