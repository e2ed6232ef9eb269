//===- Replay.h - Runs captured calls again ---------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNNER_DEBUG_REPLAY_H
#define DISC_RAL_RUNNER_DEBUG_REPLAY_H

#include "Runner/Options.h"

namespace disc_ral::runner {

/// Replays each call in the folder `options.file`, alone, and checks it against
/// what was captured.
void replay(const Options &options);

} // namespace disc_ral::runner

#endif // DISC_RAL_RUNNER_DEBUG_REPLAY_H
