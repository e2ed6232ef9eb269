//===- Handler.h - Handlers bound by type -----------------------*- C++ -*-===//
//
// A handler's C++ signature gives its call name and unpacks its arguments:
//
//   registerHandler(context, "scale", "cpu",
//                   [](MemRef<float, 2> data, float factor) { ... });
//
// serves `scale___cpu___pvoid_m2df32_f32___void`.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_RUNTIME_HANDLER_H
#define DISC_RAL_RUNTIME_HANDLER_H

#include "disc-ral/Runtime/Runtime.h"

#include <cstring>
#include <functional>
#include <string_view>
#include <tuple>
#include <typeinfo>

namespace disc_ral {

/// As a handler's last parameter, the dispatch's `backend_config`.
struct Config {
  std::string_view text;
};

/// As a handler's first parameter, the running execution.
class Call {
public:
  explicit Call(disc_ral_execution_t *execution) : execution(execution) {}

  int32_t device() const { return disc_ral_execution_device(execution); }
  /// The `CUstream`, or null on the CPU. Ask in each call that queues work.
  void *stream() const { return disc_ral_execution_stream(execution); }

  /// A dense buffer that the execution owns, fit to be returned.
  template <typename T, int Rank>
  MemRef<T, Rank> allocate(const typename MemRef<T, Rank>::Shape &sizes,
                           int32_t memory = DISC_RAL_MEMORY_HOST) const {
    int64_t bytes = sizeof(T);
    for (int64_t size : sizes)
      if (bytes < 0 || size < 0 || __builtin_mul_overflow(bytes, size, &bytes))
        bytes = -1;
    if (void *data = disc_ral_execution_alloc(execution, memory, bytes, 0))
      return MemRef<T, Rank>::dense(static_cast<T *>(data), sizes);
    throw std::bad_alloc();
  }

  /// The context's one `T`, made on first use. Executions on several threads
  /// share it.
  template <typename T>
  T &state() const {
    void *state = disc_ral_context_state(
        disc_ral_execution_context(execution), typeid(T).name(),
        [](void *) -> void * { return new T(); }, nullptr,
        [](void *made) { delete static_cast<T *>(made); });
    if (!state)
      throw Error(DISC_RAL_ERROR_FAILED, "cannot create a handler's state");
    return *static_cast<T *>(state);
  }

  disc_ral_execution_t *get() const { return execution; }

private:
  disc_ral_execution_t *execution;
};

namespace detail {

/// How a type is spelled in a call name, how many of `args` it takes as an
/// operand, and how it is read and returned.
template <typename T>
struct Abi {
  static constexpr size_t numArgs = 1;
  static std::string spelling() {
    if constexpr (std::is_pointer_v<T>)
      return "_pvoid";
    else
      return std::string("_") + disc_ral_element_name(elementOf<T>());
  }
  static T read(disc_ral_execution_t *, void **args) {
    if constexpr (std::is_same_v<T, bool>)
      return *static_cast<uint8_t *>(*args) & 1;
    else
      return *static_cast<T *>(*args);
  }
  static void write(const T &value, void **slots) {
    *static_cast<T *>(*slots) = value;
  }
};

template <typename T, int Rank>
struct Abi<MemRef<T, Rank>> {
  static constexpr size_t numArgs = 3 + 2 * Rank;
  static std::string spelling() {
    return "_m" + std::to_string(Rank) + "d" +
           disc_ral_element_name(elementOf<T>());
  }
  static MemRef<T, Rank> read(disc_ral_execution_t *, void **args) {
    MemRef<T, Rank> view{*static_cast<T **>(args[0]),
                         *static_cast<T **>(args[1]),
                         *static_cast<int64_t *>(args[2]),
                         {},
                         {}};
    for (int axis = 0; axis < Rank; ++axis) {
      view.sizes[axis] = *static_cast<int64_t *>(args[3 + axis]);
      view.strides[axis] = *static_cast<int64_t *>(args[3 + Rank + axis]);
    }
    return view;
  }
  static void write(const MemRef<T, Rank> &view, void **slots) {
    // Not `sizeof(view)`: an empty std::array still takes room.
    std::memcpy(*slots, &view,
                sizeof(disc_ral_memref_head_t) + 2 * sizeof(int64_t) * Rank);
  }
};

template <>
struct Abi<Call> {
  static constexpr size_t numArgs = 0;
  static std::string spelling() { return ""; }
  static Call read(disc_ral_execution_t *execution, void **) {
    return Call(execution);
  }
};

template <>
struct Abi<Config> {
  static constexpr size_t numArgs = 1;
  static std::string spelling() { return "_pvoid"; }
  static Config read(disc_ral_execution_t *, void **args) {
    return {*static_cast<const char **>(*args)};
  }
};

template <>
struct Abi<void> {
  static std::string spelling() { return "_void"; }
};

template <typename... Ts>
struct Abi<std::tuple<Ts...>> {
  static std::string spelling() { return (Abi<Ts>::spelling() + ...); }
  static void write(const std::tuple<Ts...> &values, void **slots) {
    std::apply(
        [&](const Ts &...value) { (Abi<Ts>::write(value, slots++), ...); },
        values);
  }
};

template <typename Function, typename Signature>
struct Binding;

template <typename Function, typename Returned, typename... Parameters>
struct Binding<Function, std::function<Returned(Parameters...)>> {
  static std::string name(const std::string &target,
                          const std::string &device) {
    std::string inputs = (std::string("pvoid") + ... +
                          Abi<std::decay_t<Parameters>>::spelling());
    // Each spelling brings one underscore of its own.
    return target + "___" + device + "___" + inputs + "__" +
           Abi<Returned>::spelling();
  }

  /// Where parameter `index` starts in `args`; past the last, the results.
  static constexpr size_t positionOf(size_t index) {
    constexpr size_t counts[] = {1, Abi<std::decay_t<Parameters>>::numArgs...};
    size_t position = 0;
    for (size_t i = 0; i <= index; ++i)
      position += counts[i];
    return position;
  }

  template <size_t... Indices>
  static Returned
  invoke(Function &function, [[maybe_unused]] disc_ral_execution_t *execution,
         [[maybe_unused]] void **args, std::index_sequence<Indices...>) {
    return function(Abi<std::decay_t<Parameters>>::read(
        execution, args + positionOf(Indices))...);
  }

  static int32_t serve(disc_ral_execution_t *execution, void *userData,
                       void **args) {
    Function &function = *static_cast<Function *>(userData);
    std::index_sequence_for<Parameters...> indices;
    try {
      if constexpr (std::is_void_v<Returned>)
        invoke(function, execution, args, indices);
      else
        Abi<Returned>::write(invoke(function, execution, args, indices),
                             args + positionOf(sizeof...(Parameters)));
      return 0;
    } catch (const std::exception &exception) {
      return disc_ral_execution_fail(execution, exception.what());
    } catch (...) {
      return DISC_RAL_ERROR_FAILED;
    }
  }
};

} // namespace detail

/// Registers a function or a lambda, which the context then owns.
///
/// Its parameters are an optional Call, the operands (scalars, MemRefs and
/// pointers), and an optional Config. It returns nothing, one value or a tuple,
/// and throws to fail the execution.
template <typename Function>
void registerHandler(disc_ral_context_t *context, const std::string &target,
                     const std::string &device, Function function) {
  using Binding = detail::Binding<Function, decltype(std::function(function))>;
  std::string name = Binding::name(target, device);
  check(disc_ral_context_register_handler(
      context, name.c_str(), Binding::serve, new Function(std::move(function)),
      [](void *owned) { delete static_cast<Function *>(owned); }));
}

template <typename Function>
void registerHandler(const Context &context, const std::string &target,
                     const std::string &device, Function function) {
  registerHandler(context.get(), target, device, std::move(function));
}

/// Runs `body` and returns what it throws, for `disc_ral_register_handlers`.
template <typename Body>
disc_ral_error_t *captureError(Body &&body) noexcept {
  try {
    body();
    return nullptr;
  } catch (const Error &error) {
    return disc_ral_error_create(error.code(), error.what());
  } catch (const std::exception &exception) {
    return disc_ral_error_create(DISC_RAL_ERROR_FAILED, exception.what());
  } catch (...) {
    return disc_ral_error_create(DISC_RAL_ERROR_FAILED,
                                 "an unknown exception was thrown");
  }
}

} // namespace disc_ral

#endif // DISC_RAL_RUNTIME_HANDLER_H
