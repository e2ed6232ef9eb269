//===- Session.h - One entry, with the tools asked for ----------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_DEBUG_SESSION_H
#define DISC_RAL_TOOLS_DISC_RUN_DEBUG_SESSION_H

#include "disc-run/Program.h"

#include <functional>

namespace disc_ral::runner {

/// Runs the entry under --capture, --compare and --trace, hands its results to
/// `onResults`, and then serves --benchmark.
void runEntry(Program &program, uint32_t entry,
              const std::vector<disc_ral_value_t> &inputs,
              const Options &options,
              const std::function<void(const Execution &)> &onResults);

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_DEBUG_SESSION_H
