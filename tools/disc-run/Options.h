//===- Options.h - disc-run's command line ----------------------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_OPTIONS_H
#define DISC_RAL_TOOLS_DISC_RUN_OPTIONS_H

#include "Host/Captures/Difference.h"
#include "disc-run/CompileFlags.h"
#include "disc-run/Tool.h"

#include <optional>
#include <string>
#include <vector>

namespace disc_ral::runner {

struct Options {
  /// Takes the arguments after the program's name.
  static Options parse(const std::vector<std::string> &arguments);
  static std::string usage();

  /// How the reference of --compare differs from this run.
  struct Other {
    /// A program or a capture; empty for the same program.
    std::string path;
    std::optional<int32_t> device;
    std::optional<int> level;
  };

  std::string file;
  std::optional<std::string> entry;
  int32_t device = DISC_RAL_DEVICE_AUTO;
  int32_t threads = 0;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> libraries;
  bool skipsWeightsCheck = false;
  CompileFlags compile;

  std::string capture;
  int64_t captureLimit = 1000;
  std::optional<Other> compare;
  std::vector<std::string> calls;
  Tolerance tolerance;
  bool benchmark = false;
  /// Zero to fill a fixed time.
  int32_t repetitions = 0;
  std::string trace;

  bool describe = false;
  bool clearCache = false;
  bool help = false;
  bool version = false;
};

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_OPTIONS_H
