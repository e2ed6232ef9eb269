//===- Signals.h - Keeps disc-run's exit status 0 or 1 ----------*- C++ -*-===//

#ifndef DISC_RAL_RUNNER_SIGNALS_H
#define DISC_RAL_RUNNER_SIGNALS_H

namespace disc_ral::runner {

/// Makes a closed, broken or full output an error that a write returns, and a
/// fault in the program a message and exit status 1.
void prepareProcess();

} // namespace disc_ral::runner

#endif // DISC_RAL_RUNNER_SIGNALS_H
