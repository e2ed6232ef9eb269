//===- Reproducers.h - Finds a call's reproducer ----------------*- C++ -*-===//

#ifndef DISC_RAL_HOST_CAPTURES_REPRODUCERS_H
#define DISC_RAL_HOST_CAPTURES_REPRODUCERS_H

#include "Host/Captures/Record.h"

#include <map>

namespace disc_ral::host {

/// A file whose entry `main` makes one call.
struct Reproducer {
  /// Its text, with the command in its first line changed for a copy named
  /// `file`.
  std::string readAs(const std::string &file) const;

  /// Empty if there is none.
  std::string path;
  /// What each of its arguments is, such as "grid.x" or "operand.2".
  std::vector<std::string> inputs;
  /// Why the call cannot be replayed, or empty.
  std::string obstacle;
  /// The kernel uses a mutable global of its own module, which is no operand.
  bool isStateful = false;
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

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_CAPTURES_REPRODUCERS_H
