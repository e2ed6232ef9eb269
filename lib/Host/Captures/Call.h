//===- Call.h - A call that a run makes -------------------------*- C++ -*-===//

#ifndef DISC_RAL_HOST_CAPTURES_CALL_H
#define DISC_RAL_HOST_CAPTURES_CALL_H

#include "disc-ral-c/observer.h"

namespace disc_ral::host {

struct Call {
  bool isLaunch() const { return event.kind == DISC_RAL_EVENT_LAUNCH; }
  /// "kernel", "handler", "copy" or "fill".
  const char *getKindName() const {
    switch (event.kind) {
    case DISC_RAL_EVENT_LAUNCH:
      return "kernel";
    case DISC_RAL_EVENT_DISPATCH:
      return "handler";
    case DISC_RAL_EVENT_COPY:
      return "copy";
    default:
      return "fill";
    }
  }

  const disc_ral_event_t &event;
  disc_ral_execution_t *execution;
  /// Among the run's launches and dispatches, from 0; -1 for a copy or fill.
  int64_t position;
};

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_CAPTURES_CALL_H
