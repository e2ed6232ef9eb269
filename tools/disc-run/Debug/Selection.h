//===- Selection.h - The calls that --calls chooses -------------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_DEBUG_SELECTION_H
#define DISC_RAL_TOOLS_DISC_RUN_DEBUG_SELECTION_H

#include "disc-run/Debug/Watcher.h"

#include <string>

namespace disc_ral::runner {

/// Follows one run. With no patterns it chooses every launch and dispatch.
class Selection {
public:
  explicit Selection(const std::vector<std::string> &patterns);

  /// Throws if one is malformed.
  static void check(const std::vector<std::string> &patterns) {
    Selection parsed(patterns);
  }

  bool isEverything() const { return patterns.empty(); }
  /// Ask once for each call, in order.
  bool chooses(const Call &call);
  /// Throws if a pattern chose none of the run's calls.
  void checkUsed(int64_t numCalls) const;

private:
  struct Range {
    int64_t first, last;
  };
  struct Pattern {
    std::string text;
    /// Empty for any. The ranges count only the calls that have the name.
    std::string name;
    std::vector<Range> ranges;
    int64_t numNamed = 0;
    bool isUsed = false;
  };
  /// Empty if `text` is no list of positions and ranges.
  static std::vector<Range> parseRanges(std::string_view text);

  std::vector<Pattern> patterns;
};

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_DEBUG_SELECTION_H
