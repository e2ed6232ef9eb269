//===- runtime.h - The runtime's C API ----------------------------*- C -*-===//
//
// A context loads modules, and an execution runs a module's entries. Contexts,
// modules and results may be used from any thread; an execution from one thread
// at a time. Each object keeps alive what it needs, so they may be released in
// any order.
//
// A function that can fail returns an error that the caller destroys, or null.
// Structs start with their size and only grow; a zero field means the default.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_C_RUNTIME_H
#define DISC_RAL_C_RUNTIME_H

#include "disc-ral-c/module.h"

#ifdef __cplusplus
extern "C" {
#endif

#define DISC_RAL_API __attribute__((visibility("default")))

typedef struct disc_ral_context_t disc_ral_context_t;
typedef struct disc_ral_error_t disc_ral_error_t;
typedef struct disc_ral_module_t disc_ral_module_t;
typedef struct disc_ral_result_t disc_ral_result_t;

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

enum {
  DISC_RAL_OK = 0,
  /// A handler or an assertion failed, or the program broke a rule.
  DISC_RAL_ERROR_FAILED = 1,
  /// The caller passed something wrong, such as an input of another type.
  DISC_RAL_ERROR_INVALID_ARGUMENT = 2,
  /// A file, entry, handler or external function is missing.
  DISC_RAL_ERROR_NOT_FOUND = 3,
  /// The file or descriptor is not a module that this runtime can load.
  DISC_RAL_ERROR_BAD_MODULE = 4,
  DISC_RAL_ERROR_OUT_OF_MEMORY = 5,
  /// The device is absent, or the module has no code for it.
  DISC_RAL_ERROR_UNAVAILABLE = 6,
  /// The device's driver reported a failure.
  DISC_RAL_ERROR_DEVICE = 7,
};

DISC_RAL_API disc_ral_error_t *disc_ral_error_create(int32_t code,
                                                     const char *message);
/// DISC_RAL_OK for null.
DISC_RAL_API int32_t disc_ral_error_code(const disc_ral_error_t *error);
/// Starts with "file:line:column: " when the cause has a source location.
DISC_RAL_API const char *disc_ral_error_message(const disc_ral_error_t *error);
/// The kernel's "module::kernel", or the handler's target, if the error is
/// one's failure. Otherwise null.
DISC_RAL_API const char *disc_ral_error_kernel(const disc_ral_error_t *error);
DISC_RAL_API const char *disc_ral_error_handler(const disc_ral_error_t *error);
DISC_RAL_API void disc_ral_error_destroy(disc_ral_error_t *error);

//===----------------------------------------------------------------------===//
// Contexts
//===----------------------------------------------------------------------===//

/// Replaces the caching allocator. It is called from any thread, and must stay
/// usable until the context and all of its results are gone.
typedef struct disc_ral_allocator_t {
  uint32_t struct_size;
  /// The kinds that it serves, as bits `1 << DISC_RAL_MEMORY_*`. Zero means
  /// host memory alone. The CPU device asks for nothing else.
  uint32_t kinds;
  void *user_data;
  /// Returns null on failure. `bytes` is never zero.
  void *(*allocate)(void *user_data, int32_t memory, size_t bytes,
                    size_t alignment);
  /// Called only when no queued work uses the memory.
  void (*deallocate)(void *user_data, int32_t memory, void *pointer,
                     size_t bytes);
} disc_ral_allocator_t;

typedef struct disc_ral_context_options_t {
  uint32_t struct_size;
  /// DISC_RAL_DEVICE_*. With AUTO, each module picks its device when it loads.
  int32_t device;
  /// Which CUDA device.
  int32_t device_ordinal;
  /// Threads per CPU launch, the caller's included. The default is the number
  /// of CPUs in the affinity mask.
  int32_t threads;
  /// Copied.
  const disc_ral_allocator_t *allocator;
  /// Receives the text of each `gpu.printf`, from any thread, one call at a
  /// time. The default writes to `stdout`.
  void (*print)(void *user_data, const char *text, size_t size);
  void *print_user_data;
  /// A `CUcontext` to use instead of the primary one; it overrides
  /// `device_ordinal`. It must outlast the context and its device results.
  void *cuda_context;
} disc_ral_context_options_t;

/// `options` may be null.
DISC_RAL_API disc_ral_error_t *
disc_ral_context_create(const disc_ral_context_options_t *options,
                        disc_ral_context_t **context);
DISC_RAL_API void disc_ral_context_release(disc_ral_context_t *context);

/// Gives the caching allocator's unused memory back.
DISC_RAL_API void disc_ral_context_trim(disc_ral_context_t *context);

/// Opens the context's CUDA device and yields its architecture, 80 for sm_80.
DISC_RAL_API disc_ral_error_t *
disc_ral_context_cuda_arch(disc_ral_context_t *context, int32_t *arch);

//===----------------------------------------------------------------------===//
// Handlers
//===----------------------------------------------------------------------===//

/// Serves `name`, which is `target___device___inputs___outputs`, in modules
/// loaded from now on. `destroy`, if not null, is called on `user_data` when
/// the context ends, or at once if registering fails.
DISC_RAL_API disc_ral_error_t *
disc_ral_context_register_handler(disc_ral_context_t *context, const char *name,
                                  disc_ral_handler_fn function, void *user_data,
                                  void (*destroy)(void *user_data));

/// The same, for the name in three parts; `types` is `inputs___outputs`.
DISC_RAL_API disc_ral_error_t *disc_ral_context_register_typed_handler(
    disc_ral_context_t *context, const char *target, const char *device,
    const char *types, disc_ral_handler_fn function, void *user_data,
    void (*destroy)(void *user_data));

/// Opens a shared library, whose functions then serve modules' external calls,
/// and calls its `disc_ral_register_handlers` if it has one.
DISC_RAL_API disc_ral_error_t *
disc_ral_context_load_library(disc_ral_context_t *context, const char *path);

/// Defined by a handler library, not by the runtime. Called once per context.
DISC_RAL_API disc_ral_error_t *
disc_ral_register_handlers(disc_ral_context_t *context);

/// Returns the state that handlers share under `key`, which `create(argument)`
/// makes on first use and `destroy` ends with the context. Returns null, and
/// keeps nothing, if `create` does. Takes a lock.
DISC_RAL_API void *disc_ral_context_state(disc_ral_context_t *context,
                                          const char *key,
                                          void *(*create)(void *argument),
                                          void *argument,
                                          void (*destroy)(void *state));

/// The functions below are for a handler, during its call.

/// Borrowed.
DISC_RAL_API disc_ral_context_t *
disc_ral_execution_context(disc_ral_execution_t *execution);

/// DISC_RAL_DEVICE_CPU or DISC_RAL_DEVICE_CUDA.
DISC_RAL_API int32_t
disc_ral_execution_device(const disc_ral_execution_t *execution);

/// The `CUstream`, or null on the CPU. Asking tells the runtime that there is
/// work to wait for, so ask in each call that queues some.
DISC_RAL_API void *disc_ral_execution_stream(disc_ral_execution_t *execution);

/// Allocates DISC_RAL_MEMORY_* that the execution owns, as `memref.alloc` does.
/// On failure it fails the execution and returns null.
DISC_RAL_API void *disc_ral_execution_alloc(disc_ral_execution_t *execution,
                                            int32_t memory, int64_t bytes,
                                            int64_t alignment);

/// Frees such memory early, in stream order. Returns a status.
DISC_RAL_API int32_t disc_ral_execution_dealloc(disc_ral_execution_t *execution,
                                                void *pointer);

/// Fails the execution; the first failure is the one reported. Returns the
/// status for the handler to return.
DISC_RAL_API int32_t disc_ral_execution_fail(disc_ral_execution_t *execution,
                                             const char *message);

//===----------------------------------------------------------------------===//
// Modules
//===----------------------------------------------------------------------===//

/// Loads a bundle's shared library. A weights file must be in its folder.
DISC_RAL_API disc_ral_error_t *disc_ral_module_load(disc_ral_context_t *context,
                                                    const char *path,
                                                    disc_ral_module_t **module);

/// Loads a module that is linked into the program. A weights file must be in
/// the folder of the executable or library that it is linked into.
DISC_RAL_API disc_ral_error_t *
disc_ral_module_load_linked(disc_ral_context_t *context,
                            const disc_ral_module_descriptor_t *descriptor,
                            disc_ral_module_t **module);

typedef struct disc_ral_load_options_t {
  uint32_t struct_size;
  /// One of these two, as in the functions above.
  const char *path;
  const disc_ral_module_descriptor_t *descriptor;
  /// The weights file, wherever it is. It must not be written while the module
  /// is loaded, but may be replaced or removed.
  const char *weights;
  /// Non-zero to trust the weights file's content. A load otherwise reads all
  /// of it, to check its digest.
  int32_t skip_weights_check;
} disc_ral_load_options_t;

DISC_RAL_API disc_ral_error_t *
disc_ral_module_load_with(disc_ral_context_t *context,
                          const disc_ral_load_options_t *options,
                          disc_ral_module_t **module);

DISC_RAL_API void disc_ral_module_release(disc_ral_module_t *module);

/// DISC_RAL_DEVICE_CPU or DISC_RAL_DEVICE_CUDA.
DISC_RAL_API int32_t disc_ral_module_device(const disc_ral_module_t *module);

/// The CPU for which the chosen CPU kernels were compiled, or the empty string.
DISC_RAL_API const char *disc_ral_module_cpu(const disc_ral_module_t *module);

/// Returns null past the last entry.
DISC_RAL_API const disc_ral_entry_t *
disc_ral_module_entry(const disc_ral_module_t *module, uint32_t index);

/// A null `name` finds `main`, or else the only entry.
DISC_RAL_API disc_ral_error_t *
disc_ral_module_find_entry(const disc_ral_module_t *module, const char *name,
                           uint32_t *index);

/// The inputs' types come first, then the results'. Returns null past the last.
DISC_RAL_API const disc_ral_type_t *
disc_ral_entry_type(const disc_ral_entry_t *entry, uint32_t index);

/// The name that the program gave an input or a result, indexed as the types
/// are. Returns null if it has none, and past the last.
DISC_RAL_API const char *
disc_ral_entry_value_name(const disc_ral_entry_t *entry, uint32_t index);

/// An element type's spelling and size; null and zero for an unknown one.
DISC_RAL_API const char *disc_ral_element_name(int32_t element);
DISC_RAL_API size_t disc_ral_element_bytes(int32_t element);

//===----------------------------------------------------------------------===//
// Executions
//===----------------------------------------------------------------------===//

/// A scalar or an array.
typedef struct disc_ral_value_t {
  uint32_t struct_size;
  int32_t element;
  /// DISC_RAL_SCALAR, or the memref's rank.
  int32_t rank;
  /// The scalar, or the element whose indices are all zero.
  void *data;
  const int64_t *sizes;
  /// In elements. In an input or an output, null means row-major without gaps.
  const int64_t *strides;
  /// The result that holds `data`, or null. A result that aliases this input
  /// then keeps the memory alive too.
  const disc_ral_result_t *owner;
  /// DISC_RAL_MEMORY_*: where an array is. Device and managed inputs are used
  /// in place. A scalar is always in host memory.
  int32_t memory;
} disc_ral_value_t;

DISC_RAL_API disc_ral_error_t *
disc_ral_execution_create(disc_ral_module_t *module,
                          disc_ral_execution_t **execution);

/// As `disc_ral_execution_create`, but its work goes on the `CUstream` given,
/// which must outlast it. Null asks for a stream of its own, so name the
/// default stream as `CU_STREAM_LEGACY`. Any other is an error on the CPU.
DISC_RAL_API disc_ral_error_t *
disc_ral_execution_create_on_stream(disc_ral_module_t *module, void *stream,
                                    disc_ral_execution_t **execution);

/// Waits for work that is still queued. It cannot while the stream is
/// capturing, so call `disc_ral_execution_wait` before a capture that outlasts
/// it.
DISC_RAL_API void disc_ral_execution_destroy(disc_ral_execution_t *execution);

/// Runs the entry with index `entry` and waits for it. The caller then sees its
/// writes to the inputs. The execution can be run again, after a failure too.
DISC_RAL_API disc_ral_error_t *
disc_ral_execution_run(disc_ral_execution_t *execution, uint32_t entry,
                       const disc_ral_value_t *inputs, uint32_t num_inputs);

/// As `disc_ral_execution_run`, but the results go to the caller's memory.
/// There is one output for each result, with that result's type and shape. One
/// whose element is DISC_RAL_UNUSED leaves its result to the runtime.
///
/// Where it can, the entry computes a result in its output, and otherwise the
/// result is copied there. Outputs must not overlap each other. After a failure
/// their contents are unspecified, but one that was refused is untouched.
DISC_RAL_API disc_ral_error_t *
disc_ral_execution_run_into(disc_ral_execution_t *execution, uint32_t entry,
                            const disc_ral_value_t *inputs, uint32_t num_inputs,
                            const disc_ral_value_t *outputs,
                            uint32_t num_outputs);

/// Runs the entry called `name`, which is quickest if its index is `hint`. Each
/// of `results` comes with the element and rank that the caller expects, and
/// gets its result's value.
DISC_RAL_API disc_ral_error_t *
disc_ral_execution_call(disc_ral_execution_t *execution, const char *name,
                        uint32_t hint, const disc_ral_value_t *inputs,
                        uint32_t num_inputs, disc_ral_value_t *results,
                        uint32_t num_results);

/// As `disc_ral_execution_call`, but it enqueues if `enqueues` is not zero, and
/// takes one of `outputs` for each result unless that is null.
DISC_RAL_API disc_ral_error_t *
disc_ral_execution_call_with(disc_ral_execution_t *execution, const char *name,
                             uint32_t hint, const disc_ral_value_t *inputs,
                             uint32_t num_inputs, disc_ral_value_t *results,
                             uint32_t num_results,
                             const disc_ral_value_t *outputs, int32_t enqueues);

/// Runs the entry's host code and returns with its GPU work queued. Arrays that
/// kernels touch must be in device or managed memory, and last until that work
/// is done. Results stay where they were allocated, and are ready in stream
/// order. On the CPU, the work is done when it returns.
///
/// The stream may be capturing. The execution then keeps all memory that the
/// graph uses, so destroy it only after the graph's last launch has finished.
DISC_RAL_API disc_ral_error_t *
disc_ral_execution_enqueue(disc_ral_execution_t *execution, uint32_t entry,
                           const disc_ral_value_t *inputs, uint32_t num_inputs);

/// As `disc_ral_execution_enqueue`, with the outputs of
/// `disc_ral_execution_run_into`. The output for a result that is on the GPU
/// must be in device or managed memory, and last until the work is done.
DISC_RAL_API disc_ral_error_t *disc_ral_execution_enqueue_into(
    disc_ral_execution_t *execution, uint32_t entry,
    const disc_ral_value_t *inputs, uint32_t num_inputs,
    const disc_ral_value_t *outputs, uint32_t num_outputs);

/// Waits for the execution's stream, and returns the first fault or failed
/// assertion in what was enqueued, or launched there as a graph.
DISC_RAL_API disc_ral_error_t *
disc_ral_execution_wait(disc_ral_execution_t *execution);

/// A result of the last run, borrowed until the next; retain it to keep it.
/// Returns null past the last result, and after a failed run. An array that
/// went to an output is described as that output, which stays the caller's.
DISC_RAL_API disc_ral_result_t *
disc_ral_execution_result(disc_ral_execution_t *execution, uint32_t index);

DISC_RAL_API void disc_ral_result_retain(disc_ral_result_t *result);
DISC_RAL_API void disc_ral_result_release(disc_ral_result_t *result);

/// Its element is DISC_RAL_UNUSED if the entry never sends this result.
DISC_RAL_API const disc_ral_value_t *
disc_ral_result_value(const disc_ral_result_t *result);

/// The index of the input whose memory the result is a view of, or -1. That
/// memory stays the caller's.
DISC_RAL_API int32_t
disc_ral_result_aliased_input(const disc_ral_result_t *result);

#ifdef __cplusplus
}
#endif

#endif // DISC_RAL_C_RUNTIME_H
