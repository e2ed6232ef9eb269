//===- StandIn.h - Controls the stand-in CUDA driver --------------*- C -*-===//
//
// The stand-in cannot run GPU code. For each kernel it runs a twin: the CPU
// build of the same kernel, or a C function. docs/cuda.md lists what it
// checks and the environment variables that it reads.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_STANDIN_STANDIN_H
#define DISC_RAL_STANDIN_STANDIN_H

#include "disc-ral-c/module.h"

#ifdef __cplusplus
extern "C" {
#endif

/// The exit status of a process that broke a rule or leaked.
#define DISC_RAL_STANDIN_EXIT_STATUS 86

typedef struct disc_ral_standin_twin_t {
  /// The kernel's name in its image.
  const char *symbol;
  /// A word per parameter: "p" for a pointer, or a size, as in "4 p p 8".
  const char *parameters;
  /// Does the work of the whole grid.
  void (*run)(const disc_ral_cpu_launch_t *launch);
} disc_ral_standin_twin_t;

/// Defined by a library in DISC_RAL_STANDIN_TWINS, which need not link to
/// anything. It ends with a null `symbol`.
extern const disc_ral_standin_twin_t disc_ral_standin_twins[];

// The rest is for a test that links to the stand-in.

/// Starts afresh with `devices` GPUs of `arch`, each with `memory_bytes`.
void disc_ral_standin_reset(int devices, int arch, size_t memory_bytes);

void disc_ral_standin_add_twin(const disc_ral_standin_twin_t *twin);

/// Takes twins from a module that has code for both devices.
void disc_ral_standin_add_module(const disc_ral_module_descriptor_t *module);

/// Makes one call return the CUresult `error`: the call of `function`, or of
/// any if that is null, after `skip` others. One that releases something still
/// does.
void disc_ral_standin_fail(const char *function, long skip, int error);

/// The function whose call was made to fail, or null if none has been yet.
const char *disc_ral_standin_failed(void);

/// Whether this thread is inside a driver call.
int disc_ral_standin_is_serving(void);

/// The calls of `function` so far, named without "_v2"; of all if it is null.
long disc_ral_standin_count(const char *function);

/// Returns the violations so far, and what is still held, one per line. They
/// are then forgotten. The text lasts until the next call.
const char *disc_ral_standin_take_problems(void);

#ifdef __cplusplus
}
#endif

#endif // DISC_RAL_STANDIN_STANDIN_H
