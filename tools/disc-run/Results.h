//===- Results.h - Saves results as --output asks ---------------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_RESULTS_H
#define DISC_RAL_TOOLS_DISC_RUN_RESULTS_H

#include "disc-ral-c/runtime.h"

#include <string>
#include <vector>

namespace disc_ral::runner {

struct NamedValue {
  /// Null if it has none.
  const char *name;
  disc_ral_value_t value;
};

/// Each path takes the next of `results`, which must be there, but an .npz
/// archive takes all that are left. The others are printed if `printsRest`. No
/// file is replaced until all are written.
void emitResults(const std::vector<NamedValue> &results,
                 const std::vector<std::string> &paths, bool printsRest);

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_RESULTS_H
