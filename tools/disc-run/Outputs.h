//===- Outputs.h - Keeps disc-run's outputs off its other files -----------===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_OUTPUTS_H
#define DISC_RAL_TOOLS_DISC_RUN_OUTPUTS_H

#include "disc-ral/Files/Paths.h"
#include "disc-run/Options.h"

namespace disc_ral::runner {

/// The files that `--output` and `--trace` name.
std::vector<disc_ral_files::Use> getOutputFiles(const Options &options);

/// Throws if an output is an input, another output, or a part of a capture.
void checkOutputs(const Options &options);

/// The same, for a file that the command line does not name.
void checkOutputsSpare(const Options &options, const disc_ral_files::Use &file);

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_OUTPUTS_H
