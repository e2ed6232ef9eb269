//===- XlaTarget.cpp - Serves JAX's calls through XLA's FFI ---------------===//
//
// One handler serves every entry, which the attribute `entry` names. It runs on
// XLA's threads, and takes the GIL only if the program calls into Python.
//
// The operands are the arrays, and the scalars that are traced. The attribute
// `constants` has the other scalars, each as a position and two words. The
// results are the entry's, and then the arguments that it writes.
//
//===----------------------------------------------------------------------===//

#include "Core/Execution.h"
#include "Entry.h"

#include <nanobind/stl/string.h>
#include <xla/ffi/api/c_api.h>

#include <cstring>
#include <map>
#include <mutex>

using namespace disc_ral;
using namespace disc_ral::python;
using namespace nb::literals;
using runtime::throwError;

namespace {
/// An execution, and an event behind the work that it has queued.
struct Runner {
  ~Runner();
  /// Gives back the memory that finished work held, or throws its fault.
  void retireIfDone();

  Worker worker;
  std::unique_ptr<runtime::Event> event;
  bool isPending = false;
};

struct Target {
  explicit Target(const Entry &entry) : entry(entry) {}
  std::unique_ptr<Runner> take(void *stream);
  void giveBack(std::unique_ptr<Runner> runner);

  const Entry &entry;
  /// XLA has no way to hear later of a failed assertion, or of printed text.
  bool mustWait = false;
  std::mutex mutex;
  std::vector<std::unique_ptr<Runner>> idle;
};

struct Registry {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<Target>, std::less<>> targets;
};

/// One call of the handler.
class Invocation {
public:
  Invocation(const XLA_FFI_CallFrame &call, const Entry &entry, void *stream)
      : call(call), entry(entry), frame(entry), stream(stream) {}
  void run(Target &target, disc_ral_execution_t *execution);

private:
  disc_ral_value_t describe(const XLA_FFI_Buffer &buffer,
                            const disc_ral_type_t &type) const;
  void readScalar(const XLA_FFI_Buffer &buffer, const Parameter &input,
                  int64_t *words) const;
  void bind();
  void copy(void *to, const void *from, size_t bytes) const;

  const XLA_FFI_CallFrame &call;
  const Entry &entry;
  Frame frame;
  void *stream;
  disc_ral_execution_t *execution = nullptr;
};
} // namespace

/// Never destroyed, since XLA's threads may outlast this library's statics.
static Registry &registry = *new Registry;

Runner::~Runner() {
  // XLA may have destroyed its stream by now.
  if (isPending)
    disc_ral_error_destroy(runtime::catchErrors([&] {
      runtime::Execution::from(worker.execution)
          .getStream()
          .retire(event->wait());
    }));
}

void Runner::retireIfDone() {
  if (std::optional<int32_t> status =
          isPending ? event->query() : std::nullopt) {
    isPending = false;
    runtime::Execution::from(worker.execution).getStream().retire(*status);
  }
}

static void throwIfSet(disc_ral_error_t *error) {
  if (!error)
    return;
  runtime::Error copy{*error};
  disc_ral_error_destroy(error);
  throw runtime::Error(std::move(copy));
}

std::unique_ptr<Runner> Target::take(void *stream) {
  {
    std::lock_guard lock(mutex);
    for (auto runner = idle.begin(); runner != idle.end(); ++runner) {
      if ((*runner)->worker.stream != stream)
        continue;
      std::unique_ptr<Runner> found = std::move(*runner);
      idle.erase(runner);
      return found;
    }
  }
  auto runner = std::make_unique<Runner>();
  runner->worker.stream = stream;
  throwIfSet(disc_ral_execution_create_on_stream(entry.module.get(), stream,
                                                 &runner->worker.execution));
  if (stream)
    runner->event = entry.module.getGpu()->createEvent();
  return runner;
}

void Target::giveBack(std::unique_ptr<Runner> runner) {
  std::lock_guard lock(mutex);
  idle.push_back(std::move(runner));
}

template <typename T>
static const T &findAttribute(const XLA_FFI_Attrs &attributes,
                              std::string_view name, XLA_FFI_AttrType type) {
  for (int64_t index = 0; index < attributes.size; ++index)
    if (const XLA_FFI_ByteSpan &own = *attributes.names[index];
        name == std::string_view(own.ptr, own.len) &&
        attributes.types[index] == type)
      return *static_cast<const T *>(attributes.attrs[index]);
  throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "the call lacks the attribute '",
             name, "'");
}

static const XLA_FFI_Buffer &takeBuffer(void **buffers, int64_t size,
                                        int64_t &next) {
  if (next == size)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "the call has too few buffers");
  return *static_cast<const XLA_FFI_Buffer *>(buffers[next++]);
}

/// Between the host and the GPU, which waits for the stream.
void Invocation::copy(void *to, const void *from, size_t bytes) const {
  throwIfSet(runOnStream(
      execution, runtime::Completion::Wait, [&](runtime::Stream &queue) {
        queue.copy(runtime::View::ofBytes(to, bytes),
                   runtime::View::ofBytes(const_cast<void *>(from), bytes));
      }));
}

disc_ral_value_t Invocation::describe(const XLA_FFI_Buffer &buffer,
                                      const disc_ral_type_t &type) const {
  return {sizeof(disc_ral_value_t),
          type.element,
          int32_t(buffer.rank),
          buffer.data,
          buffer.dims,
          nullptr,
          nullptr,
          stream ? DISC_RAL_MEMORY_DEVICE : DISC_RAL_MEMORY_HOST};
}

template <typename Narrow, typename Wide>
static void widen(int64_t *word) {
  Narrow narrow;
  std::memcpy(&narrow, word, sizeof(narrow));
  Wide wide = narrow;
  std::memcpy(word, &wide, sizeof(wide));
}

/// By default JAX has no 64-bit numbers, so it passes those of 32 bits.
void Invocation::readScalar(const XLA_FFI_Buffer &buffer,
                            const Parameter &input, int64_t *words) const {
  auto *convert = buffer.dtype == XLA_FFI_DataType_S32 ? widen<int32_t, int64_t>
                  : buffer.dtype == XLA_FFI_DataType_U32
                      ? widen<uint32_t, uint64_t>
                  : buffer.dtype == XLA_FFI_DataType_F32 ? widen<float, double>
                                                         : nullptr;
  size_t bytes = convert ? 4 : input.bytes;
  if (stream)
    copy(words, buffer.data, bytes);
  else
    std::memcpy(words, buffer.data, bytes);
  if (convert && input.bytes == 8)
    convert(words);
}

void Invocation::bind() {
  const auto &constants = findAttribute<XLA_FFI_Array>(call.attrs, "constants",
                                                       XLA_FFI_AttrType_ARRAY);
  auto *constant = static_cast<int64_t *>(constants.data);
  const int64_t *end = constant + constants.size;
  int64_t *words = frame.words.data();
  int64_t operand = 0, result = 0;
  disc_ral_value_t *value = frame.values.data();
  for (size_t position = 0; position < entry.inputs.size(); ++position) {
    const Parameter &input = entry.inputs[position];
    *value = input.makeValue();
    if (constant != end && *constant == int64_t(position)) {
      value->data = constant + 1;
      constant += 3;
    } else if (input.type.element != DISC_RAL_UNUSED) {
      const XLA_FFI_Buffer &buffer =
          takeBuffer(call.args.args, call.args.size, operand);
      value->data = words;
      if (input.type.rank == DISC_RAL_SCALAR)
        readScalar(buffer, input, words);
      else
        *value = describe(buffer, input.type);
    }
    words += input.countWords();
    ++value;
  }

  frame.hasOutputs = true;
  for (const Parameter &output : entry.results) {
    const XLA_FFI_Buffer &buffer =
        takeBuffer(call.rets.rets, call.rets.size, result);
    *value = describe(buffer, output.type);
    if (output.type.rank == DISC_RAL_SCALAR) {
      *value = output.makeValue();
      value->data = stream ? words : buffer.data;
    }
    words += output.countWords();
    ++value;
  }
}

void Invocation::run(Target &target, disc_ral_execution_t *given) {
  execution = given;
  bind();
  Call python{entry.holder, nullptr, nullptr, 0};
  disc_ral_error_t *error =
      entry.invoke(execution, frame, stream != nullptr, python);
  if (error && python.exception)
    error->message = python.exception->what();
  throwIfSet(error);
  if (!stream)
    return;
  for (size_t position = 0; position < entry.results.size(); ++position)
    if (entry.results[position].type.rank == DISC_RAL_SCALAR)
      copy(static_cast<XLA_FFI_Buffer *>(call.rets.rets[position])->data,
           frame.values[entry.inputs.size() + position].data,
           entry.results[position].bytes);
  if (target.mustWait)
    throwIfSet(disc_ral_execution_wait(execution));
}

static std::shared_ptr<Target> findTarget(const XLA_FFI_CallFrame &call) {
  const auto &key = findAttribute<XLA_FFI_ByteSpan>(call.attrs, "entry",
                                                    XLA_FFI_AttrType_STRING);
  std::string_view name(key.ptr, key.len);
  std::lock_guard lock(registry.mutex);
  auto found = registry.targets.find(name);
  if (found == registry.targets.end())
    throwError(DISC_RAL_ERROR_NOT_FOUND,
               "this process has not called as_jax_function for the entry ",
               name);
  return found->second;
}

/// XLA's stream, once it is known to be on the program's GPU.
static XLA_FFI_Error *findStream(const XLA_FFI_CallFrame &call,
                                 const Module &module, void *&stream) {
  XLA_FFI_DeviceOrdinal_Get_Args device = {
      XLA_FFI_DeviceOrdinal_Get_Args_STRUCT_SIZE, nullptr, call.ctx, 0};
  if (XLA_FFI_Error *error = call.api->XLA_FFI_DeviceOrdinal_Get(&device))
    return error;
  if (!module.getGpu() || module.getOrdinal() != device.device_ordinal)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
               "the arrays are on cuda:", device.device_ordinal,
               ", but the program is on ",
               module.getGpu() ? runtime::concat("cuda:", module.getOrdinal())
                               : "the CPU");
  XLA_FFI_Stream_Get_Args query = {XLA_FFI_Stream_Get_Args_STRUCT_SIZE, nullptr,
                                   call.ctx, nullptr};
  XLA_FFI_Error *error = call.api->XLA_FFI_Stream_Get(&query);
  stream = query.stream ? query.stream : defaultStream;
  return error;
}

static XLA_FFI_Error *execute(const XLA_FFI_CallFrame &call, bool onGpu) {
  std::shared_ptr<Target> target = findTarget(call);
  void *stream = nullptr;
  if (onGpu)
    if (XLA_FFI_Error *error = findStream(call, target->entry.module, stream))
      return error;
  std::unique_ptr<Runner> runner = target->take(stream);
  runner->retireIfDone();
  Invocation(call, target->entry, stream)
      .run(*target, runner->worker.execution);
  if (stream) {
    runner->event->record(stream);
    runner->isPending = true;
  }
  target->giveBack(std::move(runner));
  return nullptr;
}

/// Answers XLA's question for our version, if this call is that question.
static bool describeHandler(const XLA_FFI_CallFrame &call) {
  if (!call.extension_start ||
      call.extension_start->type != XLA_FFI_Extension_Metadata)
    return false;
  XLA_FFI_Metadata &metadata =
      *reinterpret_cast<XLA_FFI_Metadata_Extension *>(call.extension_start)
           ->metadata;
  // XLA refuses a later minor version than its own, and we use nothing that
  // one has added.
  metadata.api_version = {
      XLA_FFI_Api_Version_STRUCT_SIZE, nullptr, XLA_FFI_API_MAJOR,
      std::min(XLA_FFI_API_MINOR, call.api->api_version.minor_version)};
  metadata.traits = 0;
  return true;
}

template <bool OnGpu>
static XLA_FFI_Error *handle(XLA_FFI_CallFrame *call) {
  if (describeHandler(*call))
    return nullptr;
  try {
    return execute(*call, OnGpu);
  } catch (...) {
    runtime::Error error = runtime::currentError();
    XLA_FFI_Error_Create_Args arguments = {
        XLA_FFI_Error_Create_Args_STRUCT_SIZE, nullptr, error.message.c_str(),
        error.code == DISC_RAL_ERROR_INVALID_ARGUMENT
            ? XLA_FFI_Error_Code_INVALID_ARGUMENT
            : XLA_FFI_Error_Code_INTERNAL};
    return call->api->XLA_FFI_Error_Create(&arguments);
  }
}

namespace {
/// Offers an entry to the handler for as long as it lives.
class XlaTarget {
public:
  XlaTarget(nb::handle entry, std::string key)
      : holder(nb::borrow(entry)), key(std::move(key)) {
    auto target = std::make_shared<Target>(nb::cast<const Entry &>(entry));
    for (const disc_ral_kernel_t &kernel :
         static_cast<runtime::Module *>(target->entry.module.get())
             ->getKernels())
      target->mustWait |= runtime::assertionsOf(kernel).size() ||
                          runtime::printsOf(kernel).size();
    std::lock_guard lock(registry.mutex);
    registry.targets[this->key] = std::move(target);
  }
  XlaTarget(const XlaTarget &) = delete;
  XlaTarget &operator=(const XlaTarget &) = delete;
  ~XlaTarget() {
    std::lock_guard lock(registry.mutex);
    // Python may be ending while XLA still runs the entry.
    if (registry.targets[key].use_count() > 1)
      holder.release();
    registry.targets.erase(key);
  }

private:
  nb::object holder;
  std::string key;
};
} // namespace

void python::bindXlaTarget(nb::module_ &module) {
  nb::class_<XlaTarget>(module, "XlaTarget")
      .def(nb::init<nb::handle, std::string>(), "entry"_a, "key"_a);
  nb::dict handlers;
  handlers["cpu"] = nb::capsule(reinterpret_cast<void *>(handle<false>));
  handlers["CUDA"] = nb::capsule(reinterpret_cast<void *>(handle<true>));
  module.attr("XLA_HANDLERS") = handlers;
}
