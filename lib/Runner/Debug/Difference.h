//===- Difference.h - Compares two records of one call ----------*- C++ -*-===//
//
// A call's results are what it returns, and the elements of its operands that
// it changed in either record. The rest may never have been initialised.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_RUNNER_DEBUG_DIFFERENCE_H
#define DISC_RAL_RUNNER_DEBUG_DIFFERENCE_H

#include "Runner/Debug/Record.h"
#include "Runner/Options.h"

namespace disc_ral::runner {

struct Difference {
  /// Both hold the NaN that `details` is about, and nothing else differs.
  bool isSharedNan = false;
  /// Indented lines, each after a newline.
  std::string details;
};

bool haveSameOperandTypes(const Record &a, const Record &b);

/// Both records are finished.
std::optional<Difference> findDifference(const Record &actual,
                                         const Record &expected,
                                         const Tolerance &tolerance);

/// Gives `actual` the results of `expected`, where their types allow.
void adoptResults(Record &actual, const Record &expected);

} // namespace disc_ral::runner

#endif // DISC_RAL_RUNNER_DEBUG_DIFFERENCE_H
