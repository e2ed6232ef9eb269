//===- Replay.h - Runs captured calls again ---------------------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_DEBUG_REPLAY_H
#define DISC_RAL_TOOLS_DISC_RUN_DEBUG_REPLAY_H

#include "disc-run/Options.h"

namespace disc_ral::runner {

/// Replays each call in the folder `options.file`, alone, and checks it against
/// what was captured.
void replay(const Options &options);

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_DEBUG_REPLAY_H
