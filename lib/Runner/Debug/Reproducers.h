//===- Reproducers.h - Finds a call's reproducer ----------------*- C++ -*-===//

#ifndef DISC_RAL_RUNNER_DEBUG_REPRODUCERS_H
#define DISC_RAL_RUNNER_DEBUG_REPRODUCERS_H

#include "Runner/Debug/Record.h"

#include <map>

namespace disc_ral::runner {

/// A file whose entry `main` makes one call.
struct Reproducer {
  /// Empty if there is none.
  std::string path;
  /// What each of its arguments is, such as "grid.x" or "operand.2".
  std::vector<std::string> inputs;
  /// Why the call cannot be replayed, or empty.
  std::string obstacle;
};

/// What `disc-compile --reproducers-dir` wrote.
class Reproducers {
public:
  explicit Reproducers(const std::string &folder);

  Reproducer find(const Record &record) const;

private:
  /// By name and location as JSON spells them; a kernel's has no location.
  std::multimap<std::string, Reproducer> known;
};

} // namespace disc_ral::runner

#endif // DISC_RAL_RUNNER_DEBUG_REPRODUCERS_H
