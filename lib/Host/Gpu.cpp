//===- Gpu.cpp - Tells the compiler of this machine's GPU -----------------===//

#include "Host/Gpu.h"
#include "Core/Context.h"

#include <algorithm>

using namespace disc_ral::runtime;

std::vector<std::string>
disc_ral::host::getGpuFlags(const std::vector<std::string> &flags,
                            int32_t ordinal, disc_ral_context_t *automatic) {
  GpuKind gpu = {};
  try {
    gpu = findGpuKind(ordinal);
    if (automatic && gpu.isStandIn)
      return {};
    // Another process may have it to itself.
    if (automatic)
      static_cast<Context *>(automatic)->getDevice(DISC_RAL_DEVICE_CUDA);
  } catch (const Error &error) {
    if (error.code == DISC_RAL_ERROR_INVALID_ARGUMENT)
      throw;
    return {};
  }

  auto lacks = [&](const char *name) {
    return std::none_of(
        flags.begin(), flags.end(),
        [&](const std::string &flag) { return flag.find(name) <= 1; });
  };
  std::vector<std::string> more;
  if (lacks("-present-gpu"))
    more.push_back(concat("--present-gpu=sm_", gpu.arch));
  if (gpu.isStandIn && lacks("-vendor-libraries"))
    more.emplace_back("--vendor-libraries=none");
  return more;
}
