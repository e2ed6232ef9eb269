//===- observer.h - Watching an execution's calls -----------------*- C -*-===//
//
// An observer hears of each launch, dispatch, copy and fill of one execution.
// Other executions of the module pay nothing for it.
//
// An observed execution waits for its device before and after each such call,
// so its work does not overlap, and it cannot be captured in a CUDA graph. What
// a handler calls in turn counts as part of its dispatch.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_C_OBSERVER_H
#define DISC_RAL_C_OBSERVER_H

#include "disc-ral-c/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  DISC_RAL_EVENT_LAUNCH = 1,
  DISC_RAL_EVENT_DISPATCH = 2,
  DISC_RAL_EVENT_COPY = 3,
  DISC_RAL_EVENT_FILL = 4,
};

/// One call. It and its values last until the callback returns, and its strings
/// as long as the module, except for a name that was passed by hand.
typedef struct disc_ral_event_t {
  uint32_t struct_size;
  /// DISC_RAL_EVENT_*.
  int32_t kind;
  /// The kernel's "module::kernel", or else the full call name.
  const char *name;
  /// The call's source location, or null.
  const char *location;

  /// Null, and zeroes, except for a launch.
  const disc_ral_kernel_t *kernel;
  int64_t grid[3];
  int64_t block[3];
  int64_t cluster[3];
  int64_t dynamic_shared_bytes;

  /// A launch's or dispatch's operands, without the context; -1 of them if the
  /// bundle does not give their types. A pointer, such as a config string, has
  /// the element DISC_RAL_UNUSED. Managed memory counts as device memory. The
  /// stride of both arrays is the first value's `struct_size`.
  int32_t num_operands;
  /// Zero until a dispatch has succeeded.
  int32_t num_results;
  const disc_ral_value_t *operands;
  const disc_ral_value_t *results;

  /// Set after the call: when it began by CLOCK_MONOTONIC, and how long its
  /// work took. A launch on CUDA is timed by the GPU.
  int64_t start_ns;
  int64_t duration_ns;
  /// Set after the call: null, or why it failed.
  const char *failure;
} disc_ral_event_t;

/// The callbacks run on the execution's thread, and either may be null. One
/// stops the run by returning what `disc_ral_execution_fail` does.
typedef struct disc_ral_observer_t {
  uint32_t struct_size;
  void *user_data;
  int32_t (*before)(void *user_data, disc_ral_execution_t *execution,
                    const disc_ral_event_t *event);
  /// Follows each `before` that returned zero.
  int32_t (*after)(void *user_data, disc_ral_execution_t *execution,
                   const disc_ral_event_t *event);
} disc_ral_observer_t;

/// Between runs, replaces the execution's observer with a copy of `observer`,
/// or with none if that is null.
DISC_RAL_API disc_ral_error_t *
disc_ral_execution_observe(disc_ral_execution_t *execution,
                           const disc_ral_observer_t *observer);

/// For a callback: copies memory of any kind to the host, and waits for it.
DISC_RAL_API disc_ral_error_t *
disc_ral_execution_read(disc_ral_execution_t *execution, void *to,
                        const void *from, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif // DISC_RAL_C_OBSERVER_H
