//===- Calls.h - The dispatches that tensor ops become --------------------===//
//
// lib/Backends/Common/Schedules/Dispatch.cpp emits these, so bundles hold them:
// change a call only under a new name.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_HANDLERS_CALLS_H
#define DISC_RAL_HANDLERS_CALLS_H

#include "Core/VendorAbi.h"

#include <cstdio>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>
#include <string_view>

namespace disc_ral::vendor {

/// What a call's name says of its numbers. The sums are always in f32.
struct Precision {
  /// DISC_RAL_F32, DISC_RAL_F16 or DISC_RAL_BF16. The bias and the addend have
  /// the result's type.
  int32_t factors, result;
  bool allowsTf32;
};

/// A strided view of floats, whose type only the call knows.
template <int Rank>
struct View {
  int64_t getElementBytes() const { return element == DISC_RAL_F32 ? 4 : 2; }
  int64_t numElements() const {
    return std::accumulate(sizes.begin(), sizes.end(), int64_t{1},
                           std::multiplies());
  }
  void *data() const {
    return static_cast<char *>(base) + offset * getElementBytes();
  }

  int32_t element;
  void *base;
  int64_t offset;
  std::array<int64_t, Rank> sizes, strides;
};

/// Reads a dispatch's operands, in order.
class Arguments {
public:
  Arguments(void **args, Precision precision)
      : precision(precision), next(args + 1) {}

  template <typename T>
  T read() {
    return *static_cast<T *>(*next++);
  }

  template <int Rank>
  View<Rank> readFactors() {
    return readView<Rank>(precision.factors);
  }
  template <int Rank>
  View<Rank> readResults() {
    return readView<Rank>(precision.result);
  }

  const Precision precision;

private:
  template <int Rank>
  View<Rank> readView(int32_t element) {
    // The pointer that was allocated is of no use here.
    ++next;
    View<Rank> view{element, read<void *>(), read<int64_t>(), {}, {}};
    for (int64_t &size : view.sizes)
      size = read<int64_t>();
    for (int64_t &stride : view.strides)
      stride = read<int64_t>();
    return view;
  }

  void **next;
};

/// output = activation(input * weights + bias + addend), rounded once. cuDNN's
/// handler keeps a NaN through a ReLU, and the others may not.
template <int Rank>
struct Product {
  explicit Product(Arguments &args)
      : output(args.readResults<Rank>()), input(args.readFactors<Rank>()),
        weights(args.readFactors<Rank>()), fingerprint(args.read<int64_t>()),
        bias(args.readResults<1>()), addend(args.readResults<Rank>()),
        allowsTf32(args.precision.allowsTf32) {}
  bool hasBias() const { return bias.sizes[0] != 0; }
  bool hasAddend() const { return addend.sizes[0] != 0; }
  bool isRounded() const { return output.element != DISC_RAL_F32; }

  View<Rank> output, input, weights;
  /// A hash of the weights if they are constant, and otherwise zero.
  int64_t fingerprint;
  View<1> bias;
  /// With the output's strides.
  View<Rank> addend;
  bool allowsTf32;
};

/// Along the height or the width. The padding is on both sides.
struct Window {
  explicit Window(Arguments &args)
      : size(args.read<int64_t>()), stride(args.read<int64_t>()),
        dilation(args.read<int64_t>()), padding(args.read<int64_t>()) {}
  int64_t size, stride, dilation, padding;
};

/// Each operand is [batch, rows, columns], with adjacent rows or columns. The
/// output's columns are adjacent.
struct Matmul : Product<3> {
  explicit Matmul(Arguments args)
      : Product(args), activation(args.read<const char *>()) {}
  /// "none", "relu", "gelu" or "silu".
  std::string_view activation;
};

/// Each operand is [n, c, h, w], and dense with adjacent channels. One that is
/// rounded has a bias or an addend, but not both.
struct Convolution : Product<4> {
  explicit Convolution(Arguments args)
      : Product(args), height(args), width(args),
        activation(args.read<const char *>()) {}
  Window height, width;
  std::string_view activation;
};

/// Only stored bundles have it. Poolings are now generated.
struct Pooling {
  explicit Pooling(Arguments args)
      : output(args.readResults<4>()), input(args.readFactors<4>()),
        height(args), width(args),
        isSum(args.read<const char *>() == std::string_view("sum")) {}
  View<4> output, input;
  Window height, width;
  /// Otherwise the maximum.
  bool isSum;
};

#define DISC_RAL_TYPE_F32 "f32"
#define DISC_RAL_TYPE_F16 "f16"
#define DISC_RAL_TYPE_BF16 "bf16"
#define DISC_RAL_PRODUCT(VIEW, FACTORS, RESULT)                                \
  VIEW RESULT VIEW FACTORS VIEW FACTORS "_i64_m1d" RESULT VIEW RESULT
#define DISC_RAL_WINDOWS "_i64_i64_i64_i64_i64_i64_i64_i64"
#define DISC_RAL_HANDLER(STATE, CALL, TARGET, OPERANDS, FACTORS, RESULT)       \
  Handler {                                                                    \
    TARGET "___gpu___pvoid" OPERANDS "_pvoid___void",                          \
        serve<STATE, CALL, DISC_RAL_##FACTORS, DISC_RAL_##RESULT,              \
              isForTf32(TARGET)>                                               \
  }

// Each is a Handler that calls `STATE::run`. A type is F32, F16 or BF16.
#define DISC_RAL_MATMUL(STATE, TARGET, FACTORS, RESULT)                        \
  DISC_RAL_HANDLER(STATE, Matmul, TARGET,                                      \
                   DISC_RAL_PRODUCT("_m3d", DISC_RAL_TYPE_##FACTORS,           \
                                    DISC_RAL_TYPE_##RESULT),                   \
                   FACTORS, RESULT)
#define DISC_RAL_CONVOLUTION(STATE, TARGET, TYPE)                              \
  DISC_RAL_HANDLER(STATE, Convolution, TARGET,                                 \
                   DISC_RAL_PRODUCT("_m4d", DISC_RAL_TYPE_##TYPE,              \
                                    DISC_RAL_TYPE_##TYPE) DISC_RAL_WINDOWS,    \
                   TYPE, TYPE)
#define DISC_RAL_POOLING(STATE, TARGET)                                        \
  DISC_RAL_HANDLER(STATE, Pooling, TARGET, "_m4df32_m4df32" DISC_RAL_WINDOWS,  \
                   F32, F32)

constexpr bool isForTf32(std::string_view target) {
  return target.substr(target.rfind('_')) == "_tf32";
}

/// Memory for the length of one call.
class Workspace {
public:
  Workspace(const Services &services, disc_ral_execution_t *execution,
            int32_t memory, size_t bytes)
      : services(services), execution(execution),
        data(bytes ? services.allocate(execution, memory, bytes, 256)
                   : nullptr) {
    if (bytes && !data)
      throw std::bad_alloc();
  }
  Workspace(const Workspace &) = delete;
  Workspace &operator=(const Workspace &) = delete;
  ~Workspace() {
    if (data)
      services.deallocate(execution, data);
  }
  void *get() const { return data; }

private:
  const Services &services;
  disc_ral_execution_t *execution;
  void *data;
};

/// Serves a call with `State::run`, which throws to fail it.
template <typename State, typename Call, int32_t Factors, int32_t Result,
          bool AllowsTf32>
int32_t serve(disc_ral_execution_t *execution, void *data, void **args) {
  State &state = *static_cast<State *>(data);
  try {
    if (Call call{Arguments(args, {Factors, Result, AllowsTf32})};
        call.output.numElements() != 0)
      state.run(execution, call);
    return 0;
  } catch (const std::exception &error) {
    return state.services.fail(execution, error.what());
  }
}

template <typename State, size_t Count>
constexpr Library describe(const Handler (&handlers)[Count]) {
  return {abiVersion,
          [](const Services &services, Reason &reason) noexcept -> void * {
            try {
              return new State(services);
            } catch (const std::exception &error) {
              std::snprintf(reason.data(), reason.size(), "%s", error.what());
              return nullptr;
            }
          },
          [](void *state) { delete static_cast<State *>(state); }, handlers,
          Count};
}

} // namespace disc_ral::vendor

#endif // DISC_RAL_HANDLERS_CALLS_H
