//===- Runtime.h - The runtime's C++ API ------------------------*- C++ -*-===//
//
// Owning wrappers over disc-ral-c/runtime.h, which documents the behaviour.
// Failures are thrown as disc_ral::Error.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_RUNTIME_RUNTIME_H
#define DISC_RAL_RUNTIME_RUNTIME_H

#include "disc-ral-c/runtime.h"
#include "disc-ral/Runtime/MemRef.h"

#include <memory>
#include <stdexcept>
#include <string>

namespace disc_ral {

class Error : public std::runtime_error {
public:
  Error(int32_t code, const std::string &message)
      : std::runtime_error(message), errorCode(code) {}
  /// DISC_RAL_ERROR_*.
  int32_t code() const { return errorCode; }

private:
  int32_t errorCode;
};

namespace detail {
template <auto Release>
struct Releaser {
  template <typename T>
  void operator()(T *handle) const {
    Release(handle);
  }
};
template <typename T, auto Release>
using Owner = std::unique_ptr<T, Releaser<Release>>;
} // namespace detail

/// Throws what a C function returned, unless that is null.
inline void check(disc_ral_error_t *error) {
  detail::Owner<disc_ral_error_t, disc_ral_error_destroy> owner(error);
  if (error)
    throw Error(disc_ral_error_code(error), disc_ral_error_message(error));
}

/// Describes a scalar or a MemRef as an input. It borrows from its argument.
template <typename T>
disc_ral_value_t valueOf(const T &scalar) {
  return {sizeof(disc_ral_value_t),
          elementOf<T>(),
          DISC_RAL_SCALAR,
          const_cast<T *>(&scalar),
          nullptr,
          nullptr,
          nullptr,
          DISC_RAL_MEMORY_HOST};
}
template <typename T, int Rank>
disc_ral_value_t valueOf(const MemRef<T, Rank> &view,
                         int32_t memory = DISC_RAL_MEMORY_HOST) {
  return {sizeof(disc_ral_value_t),
          elementOf<T>(),
          Rank,
          const_cast<std::remove_const_t<T> *>(view.data()),
          view.sizes.data(),
          view.strides.data(),
          nullptr,
          memory};
}
inline disc_ral_value_t valueOf(const disc_ral_value_t &value) { return value; }

/// The caller's memory for each result of a run; see `outputs`.
template <size_t Count>
struct Outputs {
  std::array<disc_ral_value_t, Count> values;
};

namespace detail {
template <typename T>
disc_ral_value_t outputOf(T *scalar) {
  static_assert(!std::is_const_v<T>, "an output is written");
  disc_ral_value_t value = valueOf(T());
  value.data = scalar;
  return value;
}
template <typename T, int Rank>
disc_ral_value_t outputOf(const MemRef<T, Rank> &view) {
  static_assert(!std::is_const_v<T>, "an output is written");
  return valueOf(view);
}
inline disc_ral_value_t outputOf(const disc_ral_value_t &value) {
  return value;
}
inline disc_ral_value_t outputOf(std::nullptr_t) {
  disc_ral_value_t value = {};
  value.struct_size = sizeof(value);
  return value;
}
} // namespace detail

/// Takes one argument for each result, and borrows from it: a MemRef, a
/// scalar's address, a disc_ral_value_t, or `nullptr` to leave that result to
/// the runtime.
template <typename... Places>
Outputs<sizeof...(Places)> outputs(const Places &...places) {
  return {{detail::outputOf(places)...}};
}

class Context {
public:
  explicit Context(int32_t device = DISC_RAL_DEVICE_AUTO)
      : Context(optionsFor(device)) {}
  explicit Context(const disc_ral_context_options_t &options) {
    disc_ral_context_t *created = nullptr;
    check(disc_ral_context_create(&options, &created));
    handle.reset(created);
  }

  /// The default options, to be amended.
  static disc_ral_context_options_t optionsFor(int32_t device) {
    disc_ral_context_options_t options = {};
    options.struct_size = sizeof(options);
    options.device = device;
    return options;
  }

  void loadLibrary(const std::string &path) const {
    check(disc_ral_context_load_library(get(), path.c_str()));
  }

  disc_ral_context_t *get() const { return handle.get(); }

private:
  detail::Owner<disc_ral_context_t, disc_ral_context_release> handle;
};

class Module {
public:
  Module(const Context &context, const std::string &path) {
    disc_ral_module_t *loaded = nullptr;
    check(disc_ral_module_load(context.get(), path.c_str(), &loaded));
    handle.reset(loaded);
  }
  Module(const Context &context, const disc_ral_module_descriptor_t &linked) {
    disc_ral_module_t *loaded = nullptr;
    check(disc_ral_module_load_linked(context.get(), &linked, &loaded));
    handle.reset(loaded);
  }
  Module(const Context &context, const disc_ral_load_options_t &options) {
    disc_ral_module_t *loaded = nullptr;
    check(disc_ral_module_load_with(context.get(), &options, &loaded));
    handle.reset(loaded);
  }

  /// A null `name` finds `main`, or else the only entry.
  uint32_t findEntry(const char *name = nullptr) const {
    uint32_t index = 0;
    check(disc_ral_module_find_entry(get(), name, &index));
    return index;
  }

  /// The names that the program gave; null for a value without one.
  const char *inputName(uint32_t entry, uint32_t index) const {
    const disc_ral_entry_t *found = disc_ral_module_entry(get(), entry);
    return found && index < found->num_inputs
               ? disc_ral_entry_value_name(found, index)
               : nullptr;
  }
  const char *resultName(uint32_t entry, uint32_t index) const {
    const disc_ral_entry_t *found = disc_ral_module_entry(get(), entry);
    return found && index < found->num_results
               ? disc_ral_entry_value_name(found, found->num_inputs + index)
               : nullptr;
  }

  int32_t device() const { return disc_ral_module_device(get()); }
  disc_ral_module_t *get() const { return handle.get(); }

private:
  detail::Owner<disc_ral_module_t, disc_ral_module_release> handle;
};

/// Shares one result, which stays valid after its module and context are gone.
class Result {
public:
  explicit Result(disc_ral_result_t *borrowed) : handle(borrowed) {
    disc_ral_result_retain(borrowed);
  }
  Result(const Result &other) : Result(other.get()) {}
  Result &operator=(Result other) {
    handle.swap(other.handle);
    return *this;
  }

  const disc_ral_value_t &value() const {
    return *disc_ral_result_value(get());
  }

  template <typename T>
  T scalar() const {
    return *data<T>(DISC_RAL_SCALAR);
  }

  /// Valid while this result is.
  template <typename T, int Rank>
  MemRef<T, Rank> memref() const {
    T *first = data<T>(Rank);
    MemRef<T, Rank> view{first, first, 0, {}, {}};
    for (int axis = 0; axis < Rank; ++axis) {
      view.sizes[axis] = value().sizes[axis];
      view.strides[axis] = value().strides[axis];
    }
    return view;
  }

  disc_ral_result_t *get() const { return handle.get(); }

private:
  template <typename T>
  T *data(int32_t rank) const {
    if (value().element != elementOf<T>() || value().rank != rank)
      throw Error(DISC_RAL_ERROR_INVALID_ARGUMENT,
                  "the result has another element type or rank");
    return static_cast<T *>(value().data);
  }

  detail::Owner<disc_ral_result_t, disc_ral_result_release> handle;
};

inline disc_ral_value_t valueOf(const Result &result) { return result.value(); }

class Execution {
public:
  /// `stream` is the caller's `CUstream`, if it has one.
  explicit Execution(const Module &module, void *stream = nullptr) {
    disc_ral_execution_t *created = nullptr;
    check(disc_ral_execution_create_on_stream(module.get(), stream, &created));
    handle.reset(created);
  }

  /// Each input is a scalar, a MemRef, a Result or a disc_ral_value_t.
  template <typename... Inputs>
  void run(uint32_t entry, const Inputs &...inputs) {
    std::array<disc_ral_value_t, sizeof...(Inputs)> values = {
        valueOf(inputs)...};
    check(disc_ral_execution_run(get(), entry, values.data(), values.size()));
  }

  /// As `run`, but leaves the work queued and the results on the device.
  template <typename... Inputs>
  void enqueue(uint32_t entry, const Inputs &...inputs) {
    std::array<disc_ral_value_t, sizeof...(Inputs)> values = {
        valueOf(inputs)...};
    check(
        disc_ral_execution_enqueue(get(), entry, values.data(), values.size()));
  }

  /// As `run` and `enqueue`, but the results go to the caller's memory:
  /// `runInto(entry, outputs(sum, &count), x, y)`.
  template <size_t Count, typename... Inputs>
  void runInto(uint32_t entry, const Outputs<Count> &into,
               const Inputs &...inputs) {
    std::array<disc_ral_value_t, sizeof...(Inputs)> values = {
        valueOf(inputs)...};
    check(disc_ral_execution_run_into(
        get(), entry, values.data(), values.size(), into.values.data(), Count));
  }
  template <size_t Count, typename... Inputs>
  void enqueueInto(uint32_t entry, const Outputs<Count> &into,
                   const Inputs &...inputs) {
    std::array<disc_ral_value_t, sizeof...(Inputs)> values = {
        valueOf(inputs)...};
    check(disc_ral_execution_enqueue_into(
        get(), entry, values.data(), values.size(), into.values.data(), Count));
  }

  void wait() { check(disc_ral_execution_wait(get())); }

  Result result(uint32_t index = 0) const {
    if (disc_ral_result_t *borrowed = disc_ral_execution_result(get(), index))
      return Result(borrowed);
    throw Error(DISC_RAL_ERROR_INVALID_ARGUMENT,
                "the last run has no result " + std::to_string(index));
  }

  disc_ral_execution_t *get() const { return handle.get(); }

private:
  detail::Owner<disc_ral_execution_t, disc_ral_execution_destroy> handle;
};

} // namespace disc_ral

#endif // DISC_RAL_RUNTIME_RUNTIME_H
