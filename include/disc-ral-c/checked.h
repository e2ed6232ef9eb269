//===- checked.h - What checked CPU kernels call ------------------*- C -*-===//
//
// A kernel that was compiled with checks tests its own indices, and tells the
// runtime of its barriers and of its accesses to workgroup memory. Applications
// do not need this header.
//
// A thread is its number in the block, with x counting fastest. A callback that
// finds a fault does not return to the kernel.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_C_CHECKED_H
#define DISC_RAL_C_CHECKED_H

#include "disc-ral-c/module.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  DISC_RAL_CHECK_LOAD = 0,
  DISC_RAL_CHECK_STORE = 1,
  DISC_RAL_CHECK_ATOMIC = 2,
};

/// The addresses of a buffer. Its size is fixed.
typedef struct disc_ral_bounds_t {
  uint64_t begin;
  /// UINT64_MAX if the buffer is not known.
  uint64_t end;
} disc_ral_bounds_t;

typedef struct disc_ral_cpu_checks_t {
  uint32_t struct_size;
  /// How many threads of the block did not reach its latest barrier.
  uint32_t missing;
  /// The kernel's `plan` calls this, and gives each block one item. The other
  /// fields are valid only in `run`.
  void (*begin)(const disc_ral_cpu_launch_t *launch);
  /// Per parameter: if it is a memref's `allocated` pointer, that buffer.
  const disc_ral_bounds_t *bounds;
  /// Reports a fault that the kernel found, in the manner of `printf`.
  void (*fault)(const disc_ral_cpu_launch_t *launch, int32_t thread,
                const char *location, const char *format, ...);
  /// Comes before an access that may be to workgroup memory. `value` points to
  /// what a store writes, or is null.
  void (*access)(const disc_ral_cpu_launch_t *launch, int32_t thread,
                 const char *location, int32_t kind, uint64_t address,
                 uint64_t bytes, const void *value);
  /// Come before and after a barrier.
  void (*arrive)(const disc_ral_cpu_launch_t *launch, int32_t thread,
                 const char *location);
  void (*leave)(const disc_ral_cpu_launch_t *launch, int32_t thread,
                const char *location);
  /// Comes before an op with an effect, while `missing` is not zero.
  void (*proceed)(const disc_ral_cpu_launch_t *launch, int32_t thread,
                  const char *location);
} disc_ral_cpu_checks_t;

#ifdef __cplusplus
}
#endif

#endif // DISC_RAL_C_CHECKED_H
