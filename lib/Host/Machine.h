//===- Machine.h - Facts about this machine ---------------------*- C++ -*-===//

#ifndef DISC_RAL_HOST_MACHINE_H
#define DISC_RAL_HOST_MACHINE_H

#include <string>

namespace disc_ral::host {

/// Text that differs between CPUs for which a compiler would emit other code.
std::string describeHostCpu();

/// The path of the program `name` in this executable's folder.
std::string findSiblingProgram(const std::string &name);

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_MACHINE_H
