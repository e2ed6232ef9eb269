//===- Twins.h - Host code that stands for a kernel -------------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_TWINS_H
#define DISC_RAL_STANDIN_TWINS_H

#include "State.h"

namespace standin {

struct Twin {
  /// As in `disc_ral_kernel_t`.
  std::vector<int32_t> parameters;
  std::function<void(const disc_ral_cpu_launch_t *)> run;
  /// If it has assertions, `parameters` ends with the error word and the tag.
  const disc_ral_kernel_t *asserting = nullptr;
};

/// Runs the twin, and reports its output and failures as the kernel would.
void runTwin(const Twin &twin, const disc_ral_cpu_launch_t &launch);

/// It is a violation if there is none.
Twin findTwin(const CUfunc_st &function, const int64_t *block);

/// Takes a list of libraries, separated by colons.
void loadTwinLibraries(std::string_view paths);

} // namespace standin

#endif // DISC_RAL_STANDIN_TWINS_H
