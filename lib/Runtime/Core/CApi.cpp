//===- CApi.cpp - The C API over the runtime's classes --------------------===//

#include "Core/Execution.h"

#include <algorithm>
#include <cstring>

using namespace disc_ral::runtime;

static Context *unwrap(disc_ral_context_t *context) {
  return static_cast<Context *>(context);
}
static Module *unwrap(disc_ral_module_t *module) {
  return static_cast<Module *>(module);
}
static const Module *unwrap(const disc_ral_module_t *module) {
  return static_cast<const Module *>(module);
}

template <typename T>
static T *nonNull(T *pointer, const char *name) {
  if (!pointer)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "'", name, "' is null");
  return pointer;
}

/// Stores what `make` returns in `*out`, or null if it throws.
template <typename T, typename Make>
static disc_ral_error_t *create(T **out, const char *name, Make make) {
  return catchErrors([&] {
    *nonNull(out, name) = nullptr;
    *out = make();
  });
}

//===----------------------------------------------------------------------===//
// Contexts
//===----------------------------------------------------------------------===//

disc_ral_error_t *
disc_ral_context_create(const disc_ral_context_options_t *options,
                        disc_ral_context_t **context) {
  return create(context, "context", [&] {
    disc_ral_context_options_t known = {};
    if (options && options->struct_size < sizeof(options->struct_size))
      throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
                 "the options' struct_size is not set");
    if (options)
      std::memcpy(&known, options,
                  std::min<size_t>(options->struct_size, sizeof(known)));
    return new Context(known);
  });
}

void disc_ral_context_release(disc_ral_context_t *context) {
  if (context)
    unwrap(context)->release();
}

void disc_ral_context_trim(disc_ral_context_t *context) {
  if (context)
    unwrap(context)->trim();
}

disc_ral_error_t *disc_ral_context_cuda_arch(disc_ral_context_t *context,
                                             int32_t *arch) {
  return catchErrors([&] {
    *nonNull(arch, "arch") = unwrap(nonNull(context, "context"))
                                 ->getDevice(DISC_RAL_DEVICE_CUDA)
                                 .getArch();
  });
}

//===----------------------------------------------------------------------===//
// Handlers
//===----------------------------------------------------------------------===//

disc_ral_error_t *
disc_ral_context_register_handler(disc_ral_context_t *context, const char *name,
                                  disc_ral_handler_fn function, void *userData,
                                  void (*destroy)(void *)) {
  disc_ral_error_t *error = catchErrors([&] {
    Context *self = unwrap(nonNull(context, "context"));
    disc_ral_slot_t handler{nonNull(function, "function"), userData};
    if (LinkedHandlers *linked = LinkedHandlers::getCollector())
      linked->add(nonNull(name, "name"), handler, destroy);
    else
      self->registerHandler(nonNull(name, "name"), handler, destroy);
  });
  if (error && destroy)
    destroy(userData);
  return error;
}

disc_ral_error_t *disc_ral_context_register_typed_handler(
    disc_ral_context_t *context, const char *target, const char *device,
    const char *types, disc_ral_handler_fn function, void *userData,
    void (*destroy)(void *)) {
  std::string name;
  disc_ral_error_t *error = catchErrors([&] {
    name = concat(nonNull(target, "target"), "___", nonNull(device, "device"),
                  "___", nonNull(types, "types"));
  });
  if (!error)
    return disc_ral_context_register_handler(context, name.c_str(), function,
                                             userData, destroy);
  if (destroy)
    destroy(userData);
  return error;
}

disc_ral_error_t *disc_ral_context_load_library(disc_ral_context_t *context,
                                                const char *path) {
  return catchErrors([&] {
    unwrap(nonNull(context, "context"))->loadLibrary(nonNull(path, "path"));
  });
}

void *disc_ral_context_state(disc_ral_context_t *context, const char *key,
                             void *(*create)(void *), void *argument,
                             void (*destroy)(void *)) {
  void *state = nullptr;
  disc_ral_error_destroy(catchErrors([&] {
    state = unwrap(nonNull(context, "context"))
                ->getState(nonNull(key, "key"), nonNull(create, "create"),
                           argument, destroy);
  }));
  return state;
}

disc_ral_context_t *
disc_ral_execution_context(disc_ral_execution_t *execution) {
  return &Execution::from(execution).getModule().getContext();
}

int32_t disc_ral_execution_device(const disc_ral_execution_t *execution) {
  return static_cast<const Execution *>(execution)
      ->getModule()
      .getCode()
      .device;
}

void *disc_ral_execution_stream(disc_ral_execution_t *execution) {
  Execution &self = Execution::from(execution);
  void *stream = nullptr;
  self.guard([&] { stream = self.getStream().lendHandle(); });
  return stream;
}

void *disc_ral_execution_alloc(disc_ral_execution_t *execution, int32_t memory,
                               int64_t bytes, int64_t alignment) {
  Execution &self = Execution::from(execution);
  void *pointer = nullptr;
  self.guard([&] { pointer = self.allocate(memory, bytes, alignment); });
  return pointer;
}

int32_t disc_ral_execution_dealloc(disc_ral_execution_t *execution,
                                   void *pointer) {
  Execution &self = Execution::from(execution);
  return self.guard([&] { self.deallocate(pointer); });
}

int32_t disc_ral_execution_fail(disc_ral_execution_t *execution,
                                const char *message) {
  return Execution::from(execution).guard([&] {
    throwError(DISC_RAL_ERROR_FAILED,
               message && *message ? message
                                   : "a handler failed without saying why");
  });
}

//===----------------------------------------------------------------------===//
// Modules
//===----------------------------------------------------------------------===//

disc_ral_error_t *disc_ral_module_load(disc_ral_context_t *context,
                                       const char *path,
                                       disc_ral_module_t **module) {
  return create(module, "module", [&] {
    return new Module(*unwrap(nonNull(context, "context")),
                      nonNull(path, "path"));
  });
}

disc_ral_error_t *
disc_ral_module_load_linked(disc_ral_context_t *context,
                            const disc_ral_module_descriptor_t *descriptor,
                            disc_ral_module_t **module) {
  return create(module, "module", [&] {
    return new Module(*unwrap(nonNull(context, "context")),
                      *nonNull(descriptor, "descriptor"));
  });
}

disc_ral_error_t *
disc_ral_module_load_with(disc_ral_context_t *context,
                          const disc_ral_load_options_t *options,
                          disc_ral_module_t **module) {
  return create(module, "module", [&] {
    Context &self = *unwrap(nonNull(context, "context"));
    if (nonNull(options, "options")->struct_size <
            offsetof(disc_ral_load_options_t, skip_weights_check) ||
        !options->path == !options->descriptor)
      throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
                 "the options need their struct_size, and either a path or a "
                 "descriptor");
    WeightsOptions weights{
        options->weights,
        laterField(*options, &disc_ral_load_options_t::skip_weights_check) !=
            0};
    return options->path ? new Module(self, options->path, weights)
                         : new Module(self, *options->descriptor, weights);
  });
}

const char *disc_ral_module_cpu(const disc_ral_module_t *module) {
  return unwrap(module)->getCpu();
}

void disc_ral_module_release(disc_ral_module_t *module) {
  if (module)
    unwrap(module)->release();
}

int32_t disc_ral_module_device(const disc_ral_module_t *module) {
  return unwrap(module)->getCode().device;
}

const disc_ral_entry_t *disc_ral_module_entry(const disc_ral_module_t *module,
                                              uint32_t index) {
  StructArray<disc_ral_entry_t> entries = unwrap(module)->getEntries();
  return index < entries.size() ? &entries[index] : nullptr;
}

disc_ral_error_t *disc_ral_module_find_entry(const disc_ral_module_t *module,
                                             const char *name,
                                             uint32_t *index) {
  return catchErrors([&] {
    *nonNull(index, "index") =
        unwrap(nonNull(module, "module"))->findEntry(name);
  });
}

const disc_ral_type_t *disc_ral_entry_type(const disc_ral_entry_t *entry,
                                           uint32_t index) {
  StructArray<disc_ral_type_t> types = typesOf(*entry);
  return index < types.size() ? &types[index] : nullptr;
}

const char *disc_ral_entry_value_name(const disc_ral_entry_t *entry,
                                      uint32_t index) {
  const disc_ral_type_t *type = disc_ral_entry_type(entry, index);
  return type ? nameOf(*type) : nullptr;
}

//===----------------------------------------------------------------------===//
// Executions and results
//===----------------------------------------------------------------------===//

disc_ral_error_t *disc_ral_execution_create(disc_ral_module_t *module,
                                            disc_ral_execution_t **execution) {
  return disc_ral_execution_create_on_stream(module, nullptr, execution);
}

disc_ral_error_t *
disc_ral_execution_create_on_stream(disc_ral_module_t *module, void *stream,
                                    disc_ral_execution_t **execution) {
  return create(execution, "execution", [&] {
    return new Execution(*unwrap(nonNull(module, "module")), stream);
  });
}

void disc_ral_execution_destroy(disc_ral_execution_t *execution) {
  delete static_cast<Execution *>(execution);
}

disc_ral_error_t *disc_ral_execution_run(disc_ral_execution_t *execution,
                                         uint32_t entry,
                                         const disc_ral_value_t *inputs,
                                         uint32_t numInputs) {
  return catchErrors([&] {
    Execution::from(nonNull(execution, "execution"))
        .run(entry, inputs, numInputs, Completion::Wait);
  });
}

disc_ral_error_t *disc_ral_execution_run_into(disc_ral_execution_t *execution,
                                              uint32_t entry,
                                              const disc_ral_value_t *inputs,
                                              uint32_t numInputs,
                                              const disc_ral_value_t *outputs,
                                              uint32_t numOutputs) {
  return catchErrors([&] {
    StructArray into(outputs, numOutputs);
    Execution::from(nonNull(execution, "execution"))
        .run(entry, inputs, numInputs, Completion::Wait, &into);
  });
}

disc_ral_error_t *disc_ral_execution_call(disc_ral_execution_t *execution,
                                          const char *name, uint32_t hint,
                                          const disc_ral_value_t *inputs,
                                          uint32_t numInputs,
                                          disc_ral_value_t *results,
                                          uint32_t numResults) {
  return disc_ral_execution_call_with(execution, name, hint, inputs, numInputs,
                                      results, numResults, nullptr, 0);
}

disc_ral_error_t *disc_ral_execution_call_with(
    disc_ral_execution_t *execution, const char *name, uint32_t hint,
    const disc_ral_value_t *inputs, uint32_t numInputs,
    disc_ral_value_t *results, uint32_t numResults,
    const disc_ral_value_t *outputs, int32_t enqueues) {
  return catchErrors([&] {
    Execution &self = Execution::from(nonNull(execution, "execution"));
    StructArray<disc_ral_entry_t> entries = self.getModule().getEntries();
    if (nonNull(name, "name");
        hint >= entries.size() || std::strcmp(entries[hint].name, name) != 0)
      hint = self.getModule().findEntry(name);

    const disc_ral_entry_t &entry = entries[hint];
    StructArray<disc_ral_value_t> expected(results, numResults);
    bool fits = numResults == entry.num_results && expected.isValid();
    for (uint32_t index = 0; fits && index < numResults; ++index) {
      const disc_ral_type_t &type = typesOf(entry)[entry.num_inputs + index];
      fits = type.element == expected[index].element &&
             type.rank == expected[index].rank;
    }
    if (!fits)
      throwErrorAt(DISC_RAL_ERROR_INVALID_ARGUMENT, entry.location, "'", name,
                   "' has other results than the caller expects; is the header "
                   "from another bundle?");

    StructArray into(outputs, numResults);
    self.run(hint, inputs, numInputs,
             enqueues ? Completion::Enqueue : Completion::Wait,
             outputs ? &into : nullptr);
    for (uint32_t index = 0; index < numResults; ++index) {
      auto &out = const_cast<disc_ral_value_t &>(expected[index]);
      disc_ral_value_t value = self.getResult(index)->value;
      value.struct_size = out.struct_size;
      std::memcpy(&out, &value,
                  std::min<size_t>(out.struct_size, sizeof(value)));
    }
  });
}

disc_ral_error_t *disc_ral_execution_enqueue(disc_ral_execution_t *execution,
                                             uint32_t entry,
                                             const disc_ral_value_t *inputs,
                                             uint32_t numInputs) {
  return catchErrors([&] {
    Execution::from(nonNull(execution, "execution"))
        .run(entry, inputs, numInputs, Completion::Enqueue);
  });
}

disc_ral_error_t *disc_ral_execution_enqueue_into(
    disc_ral_execution_t *execution, uint32_t entry,
    const disc_ral_value_t *inputs, uint32_t numInputs,
    const disc_ral_value_t *outputs, uint32_t numOutputs) {
  return catchErrors([&] {
    StructArray into(outputs, numOutputs);
    Execution::from(nonNull(execution, "execution"))
        .run(entry, inputs, numInputs, Completion::Enqueue, &into);
  });
}

disc_ral_error_t *disc_ral_execution_wait(disc_ral_execution_t *execution) {
  return catchErrors(
      [&] { Execution::from(nonNull(execution, "execution")).wait(); });
}

disc_ral_result_t *disc_ral_execution_result(disc_ral_execution_t *execution,
                                             uint32_t index) {
  return Execution::from(execution).getResult(index);
}

void disc_ral_result_retain(disc_ral_result_t *result) {
  if (result)
    static_cast<Result *>(result)->retain();
}

void disc_ral_result_release(disc_ral_result_t *result) {
  if (result)
    static_cast<Result *>(result)->release();
}

const disc_ral_value_t *disc_ral_result_value(const disc_ral_result_t *result) {
  return &static_cast<const Result *>(result)->value;
}

int32_t disc_ral_result_aliased_input(const disc_ral_result_t *result) {
  return static_cast<const Result *>(result)->aliasedInput;
}
