//===- Features.h - What this machine's CPU can run -----------------------===//

#ifndef DISC_RAL_LIB_RUNTIME_CORE_FEATURES_H
#define DISC_RAL_LIB_RUNTIME_CORE_FEATURES_H

#include "disc-ral-c/module.h"

#include <string>

namespace disc_ral::runtime {

/// Throws DISC_RAL_ERROR_UNAVAILABLE, with their names, if the module's code
/// needs features that this machine lacks.
void checkFeatures(const disc_ral_module_descriptor_t &descriptor,
                   const std::string &subject);

/// The best of the module's levels that this machine can run, or null if that
/// is its own kernels.
const disc_ral_level_t *
chooseLevel(const disc_ral_module_descriptor_t &descriptor);

} // namespace disc_ral::runtime

#endif // DISC_RAL_LIB_RUNTIME_CORE_FEATURES_H
