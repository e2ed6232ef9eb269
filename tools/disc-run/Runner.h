//===- Runner.h - The disc-run command --------------------------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_RUNNER_H
#define DISC_RAL_TOOLS_DISC_RUN_RUNNER_H

#include <string>
#include <vector>

namespace disc_ral::runner {

/// Takes the arguments after the program's name, and returns the exit status.
int runCommand(const std::vector<std::string> &arguments);

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_RUNNER_H
