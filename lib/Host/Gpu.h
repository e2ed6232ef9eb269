//===- Gpu.h - Tells the compiler of this machine's GPU ---------*- C++ -*-===//

#ifndef DISC_RAL_HOST_GPU_H
#define DISC_RAL_HOST_GPU_H

#include "disc-ral-c/runtime.h"

#include <string>
#include <vector>

namespace disc_ral::host {

/// The flags to give disc-compile, beside `flags`, for GPU `ordinal`. There are
/// none if it is absent. If the device is "auto", `automatic` is a context for
/// it, and the GPU counts only if that context would use it.
std::vector<std::string> getGpuFlags(const std::vector<std::string> &flags,
                                     int32_t ordinal,
                                     disc_ral_context_t *automatic);

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_GPU_H
