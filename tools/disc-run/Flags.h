//===- Flags.h - Parses a command line by a table ---------------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_FLAGS_H
#define DISC_RAL_TOOLS_DISC_RUN_FLAGS_H

#include "Core/Error.h"

#include <functional>
#include <set>
#include <vector>

namespace disc_ral::runner {

/// Throws an error about the command line.
template <typename... Ts>
[[noreturn]] void reject(const Ts &...pieces) {
  runtime::throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, pieces...,
                      " (see disc-run --help)");
}

struct Flag {
  enum Kind {
    Switch,
    /// With a value, which may be given once, or any number of times.
    Single,
    Repeated,
    /// With one digit from 0 to 3 in the same word, as in "-O2".
    Level,
  };
  struct Use {
    /// As it was written, without any "=" and what follows that.
    std::string name;
    std::string value;
  };

  /// Such as "entry" for "--entry", or "g" for "-g".
  const char *name;
  Kind kind;
  /// What the help calls the value.
  const char *value;
  /// Null keeps the flag out of the help.
  const char *help;
  std::function<void(const Use &)> take;
};

struct FlagGroup {
  const char *title;
  std::vector<Flag> flags;
};

struct CommandLine {
  /// Hands each flag to its `take`, in order. Only one thread may be in here.
  CommandLine(const std::vector<FlagGroup> &groups,
              std::vector<std::string> arguments);

  /// The arguments that are neither a flag nor a value.
  std::vector<std::string> files;
  /// With their dashes.
  std::set<std::string> given;
};

std::string formatHelp(const std::vector<FlagGroup> &groups);

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_FLAGS_H
