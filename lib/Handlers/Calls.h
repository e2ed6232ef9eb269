//===- Calls.h - The dispatches that tensor ops become --------------------===//
//
// lib/Backends/Common/Schedules/Dispatch.cpp emits these, so bundles hold them:
// change a call only under a new name.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_HANDLERS_CALLS_H
#define DISC_RAL_HANDLERS_CALLS_H

#include "Core/VendorAbi.h"
#include "disc-ral/Runtime/MemRef.h"

#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>

namespace disc_ral::vendor {

/// Reads a dispatch's operands, in order.
class Arguments {
public:
  explicit Arguments(void **args) : next(args + 1) {}

  template <typename T>
  T read() {
    return *static_cast<T *>(*next++);
  }

  template <int Rank>
  MemRef<float, Rank> readView() {
    MemRef<float, Rank> view{
        read<float *>(), read<float *>(), read<int64_t>(), {}, {}};
    for (int64_t &size : view.sizes)
      size = read<int64_t>();
    for (int64_t &stride : view.strides)
      stride = read<int64_t>();
    return view;
  }

private:
  void **next;
};

/// output = activation(input * weights + bias + addend). cuDNN's handler keeps
/// a NaN through a ReLU, and the others may not.
template <int Rank>
struct Product {
  explicit Product(Arguments &args)
      : output(args.readView<Rank>()), input(args.readView<Rank>()),
        weights(args.readView<Rank>()), fingerprint(args.read<int64_t>()),
        bias(args.readView<1>()), addend(args.readView<Rank>()) {}
  bool hasBias() const { return bias.sizes[0] != 0; }
  bool hasAddend() const { return addend.sizes[0] != 0; }

  MemRef<float, Rank> output, input, weights;
  /// A hash of the weights if they are constant, and otherwise zero.
  int64_t fingerprint;
  MemRef<float, 1> bias;
  /// With the output's strides.
  MemRef<float, Rank> addend;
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

/// Each operand is [n, c, h, w], and dense with adjacent channels.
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
      : output(args.readView<4>()), input(args.readView<4>()), height(args),
        width(args),
        isSum(args.read<const char *>() == std::string_view("sum")) {}
  MemRef<float, 4> output, input;
  Window height, width;
  /// Otherwise the maximum.
  bool isSum;
};

#define DISC_RAL_WINDOWS "_i64_i64_i64_i64_i64_i64_i64_i64"
#define DISC_RAL_MATMUL(VENDOR)                                                \
  "ral_" VENDOR "_matmul___gpu___pvoid_m3df32_m3df32_m3df32_i64_m1df32_m3df32" \
  "_pvoid___void"
#define DISC_RAL_CONVOLUTION(VENDOR)                                           \
  "ral_" VENDOR "_conv___gpu___pvoid_m4df32_m4df32_m4df32_i64_m1df32_"         \
  "m4df32" DISC_RAL_WINDOWS "_pvoid___void"
#define DISC_RAL_POOLING(VENDOR)                                               \
  "ral_" VENDOR "_pool___gpu___pvoid_m4df32_m4df32" DISC_RAL_WINDOWS           \
  "_pvoid___void"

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
template <typename State, typename Call>
int32_t serve(disc_ral_execution_t *execution, void *data, void **args) {
  State &state = *static_cast<State *>(data);
  try {
    if (Call call{Arguments(args)}; call.output.numElements() != 0)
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
