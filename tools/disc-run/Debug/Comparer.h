//===- Comparer.h - Finds the first call that goes wrong --------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_DEBUG_COMPARER_H
#define DISC_RAL_TOOLS_DISC_RUN_DEBUG_COMPARER_H

#include "disc-run/Debug/Reference.h"
#include "disc-run/Debug/Selection.h"

namespace disc_ral::runner {

/// Stops the run, with its report as the error, at the first call that differs
/// from the reference, makes a NaN or fails.
class Comparer final : public Listener {
public:
  /// `entry` has the run's inputs.
  Comparer(Program &program, const Options &options, const Record &entry);

  void before(const Call &call) override;
  void after(const Call &call) override;

  /// Compares how the runs ended. `entry` is finished by now.
  void finish(const Record &entry, int64_t numCalls);

private:
  [[noreturn]] void report(const Record &record, const std::string &verdict,
                           const std::string &details) const;
  /// Whether the runs may make different calls, and still be compared.
  bool mayPart() const;
  /// Saves the call, and returns the report's lines about that.
  std::string keep(const Record &record) const;

  Program &program;
  const Options &options;
  Selection selection;
  std::unique_ptr<Reference> reference;
  std::optional<Record> pending;
  int64_t numAgreed = 0, numUnknown = 0;
  bool hasCompared = false, hasParted = false;
};

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_DEBUG_COMPARER_H
