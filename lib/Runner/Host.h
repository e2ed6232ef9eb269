//===- Host.h - Facts about this machine ------------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNNER_HOST_H
#define DISC_RAL_RUNNER_HOST_H

#include <string>

namespace disc_ral::runner {

/// Text that differs between CPUs for which a compiler would emit other code.
std::string describeHostCpu();

/// The path of the program `name` in this executable's folder.
std::string findSiblingProgram(const std::string &name);

} // namespace disc_ral::runner

#endif // DISC_RAL_RUNNER_HOST_H
