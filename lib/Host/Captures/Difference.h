//===- Difference.h - Compares two records of one call ----------*- C++ -*-===//
//
// A call's results are what it returns, and the elements of its operands that
// it changed in either record. The rest may never have been initialised.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_HOST_CAPTURES_DIFFERENCE_H
#define DISC_RAL_HOST_CAPTURES_DIFFERENCE_H

#include "Host/Captures/Record.h"

namespace disc_ral::host {

struct Tolerance {
  /// The default depends on the element type.
  std::optional<double> relative, absolute;
  /// Whether a NaN that both sides have is no fault.
  bool allowNan = false;
};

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

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_CAPTURES_DIFFERENCE_H
