//===- Describe.h - What a bundle holds -----------------------------------===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_DESCRIBE_H
#define DISC_RAL_TOOLS_DISC_RUN_DESCRIBE_H

#include "disc-ral-c/runtime.h"

#include <string>

namespace disc_ral::runner {

/// Lists the targets, weights, entries, kernels and imports of the bundle at
/// `path`, which may be for any architecture. Throws if the bundle is damaged.
std::string describeBundle(const std::string &path,
                           bool skipsWeightsCheck = false);

/// Some of an entry's inputs and results, such as "x: f32, i32".
std::string describeValues(const disc_ral_entry_t &entry, uint32_t first,
                           uint32_t count);

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_DESCRIBE_H
