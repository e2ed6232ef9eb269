//===- module.h - What compiled code and the runtime share --------*- C -*-===//
//
// The module descriptor, the head of an execution and the built-in calls.
// Applications use runtime.h; this header is for generated code.
//
// Every struct starts with its size and only grows. In an array of structs, the
// stride is the first element's `struct_size`. Strings end in NUL. A location
// is "file:line:column", or null when there is none.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_C_MODULE_H
#define DISC_RAL_C_MODULE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The runtime loads modules of this version and of every earlier one.
#define DISC_RAL_ABI_VERSION 3
#define DISC_RAL_MODULE_MAGIC 0x4c415244u

/// The descriptor's symbol. A bundle named N exports it as `N_disc_ral_module`.
#define DISC_RAL_MODULE_SYMBOL "disc_ral_module"

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

/// One call of an entry. `!disc_ral.context` is a pointer to this.
typedef struct disc_ral_execution_t disc_ral_execution_t;

/// Serves one call name and returns zero on success. `args` holds one pointer
/// per value: the execution, each operand (a memref as its descriptor's fields,
/// one by one), the config string if any, then one slot per result (a memref as
/// one descriptor). An `i1` takes one byte. Only the result slots may be
/// written.
typedef int32_t (*disc_ral_handler_fn)(disc_ral_execution_t *execution,
                                       void *user_data, void **args);

/// The resolved handler of one import. Its size is fixed.
typedef struct disc_ral_slot_t {
  disc_ral_handler_fn function;
  void *user_data;
} disc_ral_slot_t;

/// The first member of every execution. A bundle's own `disc_ral_call` reaches
/// the runtime through it, so a bundle has no undefined runtime symbol.
typedef struct disc_ral_execution_head_t {
  uint32_t struct_size;
  /// Indexed by import index.
  const disc_ral_slot_t *slots;
  /// Serves a name that is not in the module's name table.
  int32_t (*call_by_name)(disc_ral_execution_t *execution, const char *name,
                          void **args);
  /// Records that the slot of `name` returned the non-zero `status` when called
  /// from `location`. Returns the status for the caller to return.
  int32_t (*call_failed)(disc_ral_execution_t *execution, const char *name,
                         const char *location, int32_t status);
  /// The start of the module's weights file in memory, or null.
  const void *weights;
} disc_ral_execution_head_t;

/// Calls the handler of `name`, which is `target___device___inputs___outputs`.
///
/// A name in the module's name table is preceded by its import index, as four
/// little-endian bytes, and its call keeps its location in `args[-1]`. Any
/// other name is looked up, and `args[-1]` is not read.
int32_t disc_ral_call(disc_ral_execution_t *ctx, const char *name, void **args);

/// The leading fields of a memref descriptor of any rank. `rank` sizes and then
/// `rank` strides follow as `int64_t`. Offsets and strides count elements.
typedef struct disc_ral_memref_head_t {
  /// Identifies the allocation; views keep it.
  void *allocated;
  void *aligned;
  int64_t offset;
} disc_ral_memref_head_t;

//===----------------------------------------------------------------------===//
// Built-in calls
//===----------------------------------------------------------------------===//

/// Targets that take any type: `ral_recv_input___D___pvoid_i64___T` and
/// `ral_send_output___D___pvoid_i64_T___void`, for any device `D`.
#define DISC_RAL_TARGET_RECV_INPUT "ral_recv_input"
#define DISC_RAL_TARGET_SEND_OUTPUT "ral_send_output"

/// (bytes, alignment) -> pointer. A negative size stands for a shape that is
/// negative or overflows. An alignment of zero asks for the default.
#define DISC_RAL_CALL_ALLOC_HOST "alloc___cpu___pvoid_i64_i64___pvoid"
#define DISC_RAL_CALL_ALLOC_DEVICE "alloc___gpu___pvoid_i64_i64___pvoid"
#define DISC_RAL_CALL_ALLOC_MANAGED "alloc___managed___pvoid_i64_i64___pvoid"

/// (entry index, result index, alignment, rank, address of that many sizes).
/// If that entry is the one that runs, the next allocation will be that result,
/// row-major and with those sizes. It may then be the caller's own array, if
/// that has this alignment.
#define DISC_RAL_CALL_EXPECT_RESULT                                            \
  "ral_expect_result___cpu___pvoid_i32_i64_i64_i64_pvoid___void"

/// The same, with an input's index: the next allocation will be copied to that
/// input, which nothing else touches until it is freed. It may then be the
/// input itself, and the copy does nothing.
#define DISC_RAL_CALL_EXPECT_COPY                                              \
  "ral_expect_copy___cpu___pvoid_i32_i64_i64_i64_pvoid___void"

/// (allocated pointer). Frees memory of any kind, in stream order.
#define DISC_RAL_CALL_DEALLOC "dealloc___cpu___pvoid_pvoid___void"

/// (kernel index, grid x y z, block x y z, dynamic shared bytes, parameters).
/// The parameters are an array of one pointer per kernel parameter.
#define DISC_RAL_CALL_LAUNCH                                                   \
  "ral_kernel_launch___gpu___pvoid_i32_i64_i64_i64_i64_i64_i64_i32_pvoid___"   \
  "void"

/// As the launch, with the cluster's x y z, in blocks, after the block's.
#define DISC_RAL_CALL_LAUNCH_CLUSTERS                                          \
  "ral_kernel_launch___gpu___pvoid_i32_i64_i64_i64_i64_i64_i64_i64_i64_i64_"   \
  "i32_pvoid___void"

/// (count, address of that many tokens) -> token. Makes the calls up to the
/// next DISC_RAL_CALL_ASYNC_END asynchronous: they follow the tokens' work and
/// all earlier synchronous work, and may overlap the rest. The new token stands
/// for all of that. A token is an `int64_t` that lasts as long as the run, and
/// zero stands for no work.
#define DISC_RAL_CALL_ASYNC_BEGIN                                              \
  "ral_async_begin___gpu___pvoid_i64_pvoid___i64"
#define DISC_RAL_CALL_ASYNC_END "ral_async_end___gpu___pvoid___void"

/// (count, address of that many tokens). Waits for the tokens' work.
#define DISC_RAL_CALL_WAIT_TOKENS "ral_wait___gpu___pvoid_i64_pvoid___void"

/// (ordinal). Later calls of this run use that GPU.
#define DISC_RAL_CALL_SET_DEVICE "ral_set_device___gpu___pvoid_i32___void"

/// Waits for all of the execution's work. Free when nothing is pending.
#define DISC_RAL_CALL_WAIT "ral_wait___gpu___pvoid___void"

/// (element bytes, rank, destination descriptor, source descriptor). Any
/// strides; the shapes must agree. The `cpu` form copies on the host, at once.
/// The `gpu` form takes memory of any kind and is in stream order; if either
/// side is plain host memory, it is done with that side when it returns.
#define DISC_RAL_CALL_COPY_HOST                                                \
  "ral_memcpy___cpu___pvoid_i64_i64_pvoid_pvoid___void"
#define DISC_RAL_CALL_COPY "ral_memcpy___gpu___pvoid_i64_i64_pvoid_pvoid___void"

/// (DISC_RAL_MEMORY_*, element bytes, rank, descriptor, count, that many
/// addresses of allocated pointers) -> pointer to an allocation of that kind,
/// with the descriptor's elements in row-major order. If the descriptor is of
/// an allocation of the execution that is not listed, that is returned or else
/// freed. A copy is ordered like the `gpu` copy.
#define DISC_RAL_CALL_TAKE                                                     \
  "ral_take___gpu___pvoid_i64_i64_i64_pvoid_i64_pvoid___pvoid"

/// (element bytes, rank, destination descriptor, address of one element).
/// Ordered like the `gpu` copy.
#define DISC_RAL_CALL_FILL "ral_memset___gpu___pvoid_i64_i64_pvoid_pvoid___void"

/// (element bytes, rank, descriptor). Makes host memory visible to kernels
/// until it is unregistered or freed, or the execution ends. Does nothing to
/// memory that kernels see already.
#define DISC_RAL_CALL_HOST_REGISTER                                            \
  "ral_host_register___gpu___pvoid_i64_i64_pvoid___void"
#define DISC_RAL_CALL_HOST_UNREGISTER                                          \
  "ral_host_unregister___gpu___pvoid_i64_i64_pvoid___void"

/// (index into the device's `globals`) -> pointer to the loaded module's copy.
#define DISC_RAL_CALL_GET_GLOBAL "ral_get_global___gpu___pvoid_i32___pvoid"

/// (data type, interleave, swizzle, L2 promotion, fill, element bytes, rank,
/// descriptor, count, address of that many box sizes) -> the address of a
/// `CUtensorMap` in device memory, which is written in stream order and lasts
/// as long as the run. tensor_map.h has the values of the first five operands.
#define DISC_RAL_CALL_TENSOR_MAP                                               \
  "ral_tensor_map___gpu___pvoid_i64_i64_i64_i64_i64_i64_i64_pvoid_i64_pvoid_"  \
  "__pvoid"

/// (message). Fails the execution.
#define DISC_RAL_CALL_ASSERT_FAILED                                            \
  "ral_assert_failed___cpu___pvoid_pvoid___void"

/// (format, kinds, values). `kinds` has one character per value: 'i' for an
/// `int64_t` or 'f' for a `double`. Each value takes eight bytes.
#define DISC_RAL_CALL_PRINTF "ral_printf___cpu___pvoid_pvoid_pvoid_pvoid___void"

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

/// Element types, as X(enumerator, value, spelling in call names, bytes).
/// `index` is `i64`, and `siN` is `iN`. `cf32` is `complex<f32>`: the real
/// part, and then the imaginary one. `pvoid` is a pointer, and only a scalar.
#define DISC_RAL_ELEMENT_TYPES(X)                                              \
  X(DISC_RAL_I1, 1, "i1", 1)                                                   \
  X(DISC_RAL_I8, 2, "i8", 1)                                                   \
  X(DISC_RAL_I16, 3, "i16", 2)                                                 \
  X(DISC_RAL_I32, 4, "i32", 4)                                                 \
  X(DISC_RAL_I64, 5, "i64", 8)                                                 \
  X(DISC_RAL_UI8, 6, "ui8", 1)                                                 \
  X(DISC_RAL_UI16, 7, "ui16", 2)                                               \
  X(DISC_RAL_UI32, 8, "ui32", 4)                                               \
  X(DISC_RAL_UI64, 9, "ui64", 8)                                               \
  X(DISC_RAL_F16, 10, "f16", 2)                                                \
  X(DISC_RAL_BF16, 11, "bf16", 2)                                              \
  X(DISC_RAL_F32, 12, "f32", 4)                                                \
  X(DISC_RAL_F64, 13, "f64", 8)                                                \
  X(DISC_RAL_F8E3M4, 14, "f8E3M4", 1)                                          \
  X(DISC_RAL_F8E4M3, 15, "f8E4M3", 1)                                          \
  X(DISC_RAL_F8E4M3B11FNUZ, 16, "f8E4M3B11FNUZ", 1)                            \
  X(DISC_RAL_F8E4M3FN, 17, "f8E4M3FN", 1)                                      \
  X(DISC_RAL_F8E4M3FNUZ, 18, "f8E4M3FNUZ", 1)                                  \
  X(DISC_RAL_F8E5M2, 19, "f8E5M2", 1)                                          \
  X(DISC_RAL_F8E5M2FNUZ, 20, "f8E5M2FNUZ", 1)                                  \
  X(DISC_RAL_F8E8M0FNU, 21, "f8E8M0FNU", 1)                                    \
  X(DISC_RAL_CF32, 22, "cf32", 8)                                              \
  X(DISC_RAL_CF64, 23, "cf64", 16)                                             \
  X(DISC_RAL_PVOID, 24, "pvoid", sizeof(void *))

enum {
  /// An input that the entry never receives, or a result that it never sends.
  DISC_RAL_UNUSED = 0,
#define DISC_RAL_ENUMERATOR(name, value, spelling, bytes) name = (value),
  DISC_RAL_ELEMENT_TYPES(DISC_RAL_ENUMERATOR)
#undef DISC_RAL_ENUMERATOR
};

/// The rank of a value that is not a memref.
#define DISC_RAL_SCALAR (-1)

/// A size, stride or offset that is known only at run time.
#define DISC_RAL_DYNAMIC INT64_MIN

/// The memref has the identity layout: row-major, without gaps.
#define DISC_RAL_TYPE_CONTIGUOUS 1u

/// The type of an entry's input or result.
typedef struct disc_ral_type_t {
  uint32_t struct_size;
  int32_t element;
  int32_t rank;
  uint32_t flags;
  int64_t offset;
  /// `rank` sizes, then `rank` strides.
  const int64_t *shape;
  /// As MLIR prints it.
  const char *text;
  /// The name of the input or result, or null. An older module lacks this
  /// field, so read it with `disc_ral_entry_value_name`.
  const char *name;
} disc_ral_type_t;

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

/// One launch on the CPU device. The callbacks may be called from any thread.
typedef struct disc_ral_cpu_launch_t {
  uint32_t struct_size;
  uint32_t dynamic_shared_bytes;
  /// Positive, and within CUDA's limits.
  int64_t grid[3];
  int64_t block[3];
  void **parameters;
  /// Takes the operands of DISC_RAL_CALL_PRINTF.
  void (*print)(const struct disc_ral_cpu_launch_t *launch, const char *format,
                const char *kinds, const void *values);
  /// Fails the launch. The first failure is the one reported.
  void (*fail)(const struct disc_ral_cpu_launch_t *launch, const char *message,
               const char *location);
  /// In blocks; ones in a launch without clusters.
  int64_t cluster[3];
  /// For kernels that were compiled with checks; see checked.h.
  const struct disc_ral_cpu_checks_t *checks;
} disc_ral_cpu_launch_t;

/// How a CPU kernel divides one launch. The runtime zeroes it first.
typedef struct disc_ral_cpu_plan_t {
  uint32_t struct_size;
  /// Independent pieces of work: blocks, or groups of them.
  int64_t items;
  /// Memory that each host thread needs, dynamic shared memory included.
  int64_t scratch_bytes;
  /// A rough count of the nanoseconds that one item takes; at least one.
  int64_t item_cost;
} disc_ral_cpu_plan_t;

#define DISC_RAL_SCRATCH_ALIGNMENT 128

enum {
  /// The driver tells the format from the content.
  DISC_RAL_IMAGE_UNKNOWN = 0,
  DISC_RAL_IMAGE_CUBIN = 1,
  DISC_RAL_IMAGE_FATBIN = 2,
  DISC_RAL_IMAGE_PTX = 3,
};

/// Code for the CUDA driver. `data` is 16-byte aligned, and a NUL follows it.
typedef struct disc_ral_image_t {
  uint32_t struct_size;
  int32_t format;
  /// 80 for sm_80; zero when unknown.
  int32_t arch;
  /// 'a' for sm_90a, 'f' for sm_100f, otherwise zero.
  int32_t arch_suffix;
  const void *data;
  /// PTX's size counts its NUL.
  uint64_t size;
} disc_ral_image_t;

/// The images of one `gpu.binary` or blob: alternatives for the same kernels.
typedef struct disc_ral_binary_t {
  uint32_t struct_size;
  uint32_t num_images;
  const disc_ral_image_t *images;
  const char *name;
} disc_ral_binary_t;

/// In `disc_ral_kernel_t::parameters`, a pointer instead of a size in bytes.
#define DISC_RAL_PARAMETER_POINTER (-1)

/// A way in which a CUDA kernel can fail, such as a `cf.assert`.
typedef struct disc_ral_assertion_t {
  uint32_t struct_size;
  const char *message;
  const char *location;
} disc_ral_assertion_t;

/// A `gpu.printf` in a CUDA kernel, as DISC_RAL_CALL_PRINTF takes it.
typedef struct disc_ral_print_t {
  uint32_t struct_size;
  const char *format;
  const char *kinds;
} disc_ral_print_t;

/// The size of the buffer that CUDA kernels print to, in `uint64_t`s.
#define DISC_RAL_PRINT_WORDS (1 << 21)

typedef struct disc_ral_kernel_t {
  uint32_t struct_size;
  uint32_t num_parameters;
  /// What the host code passes: a size in bytes, or DISC_RAL_PARAMETER_POINTER.
  const int32_t *parameters;
  /// "module::kernel", as in the source; the same on every device.
  const char *name;
  const char *location;
  /// The block size that this code requires, per axis; zero for any. Several
  /// kernels can share a name and differ here.
  int32_t block[3];

  /// CUDA: an index into the device's `binaries`, and the name in its images.
  uint32_t binary;
  const char *symbol;

  /// CPU: `run` executes the items from `begin` up to `end`.
  void (*plan)(const disc_ral_cpu_launch_t *launch, disc_ral_cpu_plan_t *plan);
  void (*run)(const disc_ral_cpu_launch_t *launch, int64_t begin, int64_t end,
              void *scratch);

  /// CUDA: if there are any, the kernel takes two more parameters than the host
  /// code passes: the address of a `uint64_t` error word, and a `uint32_t` tag
  /// of the runtime's choice. A thread that fails assertion `i` sets the word
  /// to `tag << 32 | (i + 1)`, if it finds it zero.
  uint32_t num_assertions;
  const disc_ral_assertion_t *assertions;
  /// The launch's operand types as a call name spells them, such as
  /// "m2df32_i64". Null if one has no spelling, or with bare pointers.
  const char *signature;

  /// CUDA: if there are any, there are assertions too, and two more parameters
  /// follow theirs: the addresses of the print buffer, and of a `uint64_t`
  /// count of its words that are taken. For print `i`, a thread adds to the
  /// count, then writes `tag << 32 | (i + 1)` and a word for each value.
  uint32_t num_prints;
  const disc_ral_print_t *prints;
  /// CUDA: if this is not zero, the kernel may recurse. It has assertions, and
  /// its last parameter is the `uint32_t` depth that it must not pass. A thread
  /// needs this much stack, and `frame_bytes` for each level.
  uint32_t stack_bytes;
  uint32_t frame_bytes;
} disc_ral_kernel_t;

//===----------------------------------------------------------------------===//
// Modules
//===----------------------------------------------------------------------===//

enum {
  DISC_RAL_DEVICE_AUTO = 0,
  DISC_RAL_DEVICE_CPU = 1,
  DISC_RAL_DEVICE_CUDA = 2,
};

enum {
  DISC_RAL_MEMORY_HOST = 0,
  DISC_RAL_MEMORY_DEVICE = 1,
  DISC_RAL_MEMORY_MANAGED = 2,
};

/// What may happen to a memref input. On CUDA, the runtime joins the bits of
/// overlapping host inputs. With a KERNEL bit, it moves their range to device
/// memory, or to managed memory if there is a HOST bit too. COPY_WRITE is a
/// `gpu` copy or fill, which works on memory of any kind. An input with
/// EXCLUSIVE was a tensor, so it may overlap no input that is written.
enum {
  DISC_RAL_ACCESS_KERNEL_READ = 1,
  DISC_RAL_ACCESS_KERNEL_WRITE = 2,
  DISC_RAL_ACCESS_HOST_READ = 4,
  DISC_RAL_ACCESS_HOST_WRITE = 8,
  DISC_RAL_ACCESS_COPY_WRITE = 16,
  DISC_RAL_ACCESS_EXCLUSIVE = 32,
};

typedef struct disc_ral_entry_t {
  uint32_t struct_size;
  uint32_t num_inputs;
  uint32_t num_results;
  const char *name;
  const char *location;
  /// The inputs' types, then the results'.
  const disc_ral_type_t *types;
  /// DISC_RAL_ACCESS bits, per input.
  const uint32_t *access;
  int32_t (*function)(disc_ral_execution_t *execution);
  /// If this is not null, `function` serves several entries. It takes this as a
  /// second argument, and calls it with the inputs.
  void (*body)(void);
} disc_ral_entry_t;

/// The handler is linked into the module, and called directly.
#define DISC_RAL_IMPORT_LINKED 1u
/// It takes its slot's user data, which `register_handlers` makes.
#define DISC_RAL_IMPORT_HAS_DATA 2u

/// A call name or an external function that the code needs.
typedef struct disc_ral_import_t {
  uint32_t struct_size;
  /// The import index of a call name. It is below the module's `num_names`.
  uint32_t index;
  const char *name;
  /// Its first use.
  const char *location;
  uint32_t flags;
} disc_ral_import_t;

/// A `memref.global` that kernels touch. Each loaded module has its own copy.
typedef struct disc_ral_global_t {
  uint32_t struct_size;
  /// DISC_RAL_MEMORY_DEVICE or DISC_RAL_MEMORY_MANAGED.
  int32_t memory;
  uint64_t bytes;
  uint64_t alignment;
  const void *initial;
  const char *name;
  /// If not zero, the initial value is at this place in the weights file.
  uint64_t weights_offset;
} disc_ral_global_t;

/// The code for one device. Every device has the same entries, in one order.
typedef struct disc_ral_device_code_t {
  uint32_t struct_size;
  int32_t device;
  uint32_t num_entries;
  uint32_t num_imports;
  uint32_t num_kernels;
  uint32_t num_binaries;
  uint32_t num_globals;
  const disc_ral_entry_t *entries;
  const disc_ral_import_t *imports;
  const disc_ral_kernel_t *kernels;
  const disc_ral_binary_t *binaries;
  const disc_ral_global_t *globals;
} disc_ral_device_code_t;

/// The CPU device's kernels, compiled again for a later CPU.
typedef struct disc_ral_level_t {
  uint32_t struct_size;
  const char *cpu;
  /// As the module's.
  const char *features;
  /// As many as the CPU device has, in the same order.
  const disc_ral_kernel_t *kernels;
} disc_ral_level_t;

/// The first eight bytes of a weights file.
#define DISC_RAL_WEIGHTS_MAGIC "DISCRALW"
#define DISC_RAL_WEIGHTS_VERSION 1
/// The constants start at this offset.
#define DISC_RAL_WEIGHTS_HEADER_BYTES 4096
#define DISC_RAL_WEIGHTS_CHUNK_BYTES (1 << 20)

/// The start of a weights file. Its numbers are little-endian.
typedef struct disc_ral_weights_header_t {
  char magic[8];
  uint64_t version;
  /// Of the whole file.
  uint64_t bytes;
  /// Each chunk of what follows the header has an XXH3 128-bit hash. This is
  /// the hash of their list. A hash is its low word, then its high one.
  uint64_t digest[2];
} disc_ral_weights_header_t;

/// The weights file that a module needs, as that file's header must say.
typedef struct disc_ral_weights_t {
  uint32_t struct_size;
  /// The file's name, without a folder.
  const char *file;
  uint64_t bytes;
  uint64_t digest_low;
  uint64_t digest_high;
} disc_ral_weights_t;

struct disc_ral_context_t;
struct disc_ral_error_t;

/// An external function returns a memref, so `dealloc` may be given memory from
/// `malloc`.
#define DISC_RAL_MODULE_FOREIGN_MEMORY 1u
/// The kernels came precompiled, so there can be no code for the CPU.
#define DISC_RAL_MODULE_PRECOMPILED 2u
/// Only the fields up to `flags` are as here; see packed_format.h.
#define DISC_RAL_MODULE_PACKED 4u

typedef struct disc_ral_module_descriptor_t {
  uint32_t struct_size;
  uint32_t magic;
  uint32_t abi_version;
  uint32_t flags;
  uint32_t num_devices;
  uint32_t num_externals;
  uint32_t num_names;
  uint32_t names_bytes;
  /// The name table; see `disc_ral_call`.
  const char *names;
  const disc_ral_device_code_t *devices;
  /// The functions that the module declares, calls and does not define.
  const disc_ral_import_t *externals;
  /// The target of the host code, and of the CPU device's own kernels.
  const char *triple;
  const char *cpu;
  /// The instruction sets of features.h that the code may use: "avx2,fma".
  const char *features;
  uint32_t num_levels;
  /// Of those that the machine can run, the one with the most features is used.
  const disc_ral_level_t *levels;
  /// Null if the module holds all of its constants.
  const disc_ral_weights_t *weights;
  /// What is left of the linked libraries' `disc_ral_register_handlers`, or
  /// null. Each load calls it, and what it registers serves this module alone.
  struct disc_ral_error_t *(*register_handlers)(struct disc_ral_context_t *);
} disc_ral_module_descriptor_t;

/// For a `main` that has no context, such as the one that `mlir-runner` calls.
/// Runs the entry called `name`, which takes no inputs, on the best device, and
/// stores its scalar result, if it has one, at `result`. There is no caller to
/// return an error to, so it prints one and exits with status 1.
void disc_ral_run_standalone(const disc_ral_module_descriptor_t *module,
                             const char *name, void *result);

#ifdef __cplusplus
}
#endif

#endif // DISC_RAL_C_MODULE_H
