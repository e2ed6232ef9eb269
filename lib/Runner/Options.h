//===- Options.h - disc-run's command line ----------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNNER_OPTIONS_H
#define DISC_RAL_RUNNER_OPTIONS_H

#include "disc-ral-c/module.h"

#include <optional>
#include <string>
#include <vector>

namespace disc_ral::runner {

struct Options {
  /// Takes the arguments after the program's name.
  static Options parse(const std::vector<std::string> &arguments);
  static const char *usage();

  std::string file;
  std::optional<std::string> entry;
  int32_t device = DISC_RAL_DEVICE_AUTO;
  int32_t threads = 0;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> libraries;
  bool describe = false;
  bool help = false;
  bool version = false;
};

} // namespace disc_ral::runner

#endif // DISC_RAL_RUNNER_OPTIONS_H
