//===- Describe.h - What a bundle holds -----------------------------------===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_DESCRIBE_H
#define DISC_RAL_TOOLS_DISC_RUN_DESCRIBE_H

#include <string>

namespace disc_ral::runner {

/// Lists the targets, weights, entries, kernels and imports of the bundle at
/// `path`, which may be for any architecture. Throws if the bundle is damaged.
std::string describeBundle(const std::string &path,
                           bool skipsWeightsCheck = false);

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_DESCRIBE_H
