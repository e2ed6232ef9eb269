//===- Builtins.cpp - The calls that the runtime serves -------------------===//
//
// module.h documents each call's operands. `args[0]` is the execution.
//
//===----------------------------------------------------------------------===//

#include "Core/Builtins.h"
#include "Core/Execution.h"
#include "disc-ral-c/tensor_map.h"

#include <algorithm>

using namespace disc_ral::runtime;

template <typename T>
static T &operand(void **args, int index) {
  return *static_cast<T *>(args[index]);
}

/// The descriptor at `index`, in a call that starts with element size and rank.
static View viewOperand(void **args, int index) {
  return View::ofDescriptor(operand<void *>(args, index),
                            operand<int64_t>(args, 1),
                            operand<int64_t>(args, 2));
}

template <int32_t Memory>
static void allocate(Execution &execution, void **args) {
  operand<void *>(args, 3) = execution.allocate(
      Memory, operand<int64_t>(args, 1), operand<int64_t>(args, 2));
}

template <void (Execution::*Expect)(const Expectation &)>
static void expect(Execution &execution, void **args) {
  (execution.*Expect)({operand<uint32_t>(args, 1), operand<int64_t>(args, 2),
                       operand<int64_t>(args, 3), operand<int64_t>(args, 4),
                       operand<const int64_t *>(args, 5)});
}

static void deallocate(Execution &execution, void **args) {
  execution.deallocate(operand<void *>(args, 1));
}

template <bool HasClusters>
[[gnu::always_inline]] static inline Launch
launchOperands(const Execution &execution, void **args) {
  Launch launch;
  launch.kernelIndex = operand<int32_t>(args, 1);
  launch.kernel = &execution.getKernel(launch.kernelIndex);
  for (int axis = 0; axis < 3; ++axis) {
    launch.grid[axis] = operand<int64_t>(args, 2 + axis);
    launch.block[axis] = operand<int64_t>(args, 5 + axis);
    if constexpr (HasClusters)
      launch.cluster[axis] = operand<int64_t>(args, 8 + axis);
  }
  launch.hasClusters = HasClusters;
  launch.sharedBytes = operand<int32_t>(args, HasClusters ? 11 : 8);
  launch.parameters = operand<void **>(args, HasClusters ? 12 : 9);
  launch.execution = &execution;
  return launch;
}

Launch disc_ral::runtime::readLaunch(const Execution &execution, void **args,
                                     bool hasClusters) {
  return hasClusters ? launchOperands<true>(execution, args)
                     : launchOperands<false>(execution, args);
}

template <bool HasClusters>
static void launchKernel(Execution &execution, void **args) {
  execution.countLaunch();
  Launch launch = launchOperands<HasClusters>(execution, args);
  if (!isRunnable(launch))
    return rejectUnlessEmpty(launch);
  if constexpr (HasClusters)
    checkClusters(launch);
  execution.getStream().launch(launch);
}

static void beginAsync(Execution &execution, void **args) {
  operand<int64_t>(args, 3) = execution.getStream().beginAsync(
      operand<const int64_t *>(args, 2), operand<int64_t>(args, 1));
}

static void endAsync(Execution &execution, void **) {
  execution.getStream().endAsync();
}

static void waitForTokens(Execution &execution, void **args) {
  execution.getStream().waitForTokens(operand<const int64_t *>(args, 2),
                                      operand<int64_t>(args, 1));
}

static void setDevice(Execution &execution, void **args) {
  execution.setDevice(operand<int32_t>(args, 1));
}

static void waitForStream(Execution &execution, void **) {
  execution.getStream().wait();
}

bool disc_ral::runtime::copiesToItself(void **args) {
  return viewOperand(args, 3).isSame(viewOperand(args, 4));
}

static void copyHost(Execution &, void **args) {
  if (!copiesToItself(args))
    copyOnHost(viewOperand(args, 3), viewOperand(args, 4));
}

static void copy(Execution &execution, void **args) {
  if (!copiesToItself(args))
    execution.getStream().copy(viewOperand(args, 3), viewOperand(args, 4));
}

static void take(Execution &execution, void **args) {
  auto *descriptor = operand<disc_ral_memref_head_t *>(args, 4);
  auto *kept = operand<void ***>(args, 6);
  bool isKept =
      std::any_of(kept, kept + operand<int64_t>(args, 5), [&](void **other) {
        return *other == descriptor->allocated;
      });
  operand<void *>(args, 7) =
      execution.take(operand<int64_t>(args, 1),
                     View::ofDescriptor(descriptor, operand<int64_t>(args, 2),
                                        operand<int64_t>(args, 3)),
                     isKept ? nullptr : descriptor->allocated);
}

static void fill(Execution &execution, void **args) {
  execution.getStream().fill(viewOperand(args, 3), operand<void *>(args, 4));
}

static void registerHost(Execution &execution, void **args) {
  execution.getStream().registerHost(
      operand<disc_ral_memref_head_t *>(args, 3)->allocated,
      viewOperand(args, 3));
}

static void unregisterHost(Execution &execution, void **args) {
  execution.getStream().unregisterHost(viewOperand(args, 3));
}

static void getGlobal(Execution &execution, void **args) {
  operand<void *>(args, 2) = execution.getGlobal(operand<int32_t>(args, 1));
}

static void createTensorMap(Execution &execution, void **args) {
  if (!execution.getStream().getGpu())
    throwError(DISC_RAL_ERROR_FAILED, DISC_RAL_TENSOR_MAP_FAILURE,
               "only the CUDA device has them");
  auto number = [&](int index) { return operand<int64_t>(args, index); };
  View view =
      View::ofDescriptor(operand<void *>(args, 8), number(6), number(7));
  disc_ral_tensor_map_t map = {};
  map.data_type = number(1);
  map.interleave = number(2);
  map.swizzle = number(3);
  map.l2_promotion = number(4);
  map.fill = number(5);
  map.address = reinterpret_cast<uintptr_t>(view.data);
  map.element_bytes = view.elementBytes;
  map.rank = view.rank;
  map.sizes = view.sizes;
  map.strides = view.strides;
  map.box_rank = number(9);
  map.box = operand<const int64_t *>(args, 10);
  disc_ral_tensor_map_problem_t problem;
  if (!disc_ral_tensor_map_check(&map, /*is_complete=*/true, &problem))
    throwError(DISC_RAL_ERROR_FAILED, DISC_RAL_TENSOR_MAP_FAILURE,
               problem.text);
  void *to =
      execution.allocate(DISC_RAL_MEMORY_DEVICE, DISC_RAL_TENSOR_MAP_BYTES,
                         DISC_RAL_TENSOR_MAP_BYTES);
  execution.getStream().writeTensorMap(to, map);
  operand<void *>(args, 11) = to;
}

static void assertFailed(Execution &, void **args) {
  const char *message = operand<const char *>(args, 1);
  throwError(DISC_RAL_ERROR_FAILED,
             "assertion failed: ", message ? message : "");
}

static void print(Execution &execution, void **args) {
  execution.getModule().getContext().getPrinter().print(
      operand<const char *>(args, 1), operand<const char *>(args, 2),
      operand<void *>(args, 3));
}

template <void (*Body)(Execution &, void **)>
static int32_t serve(disc_ral_execution_t *handle, void *, void **args) {
  Execution &execution = Execution::from(handle);
  return execution.guard([&] { Body(execution, args); });
}

namespace {
struct Builtin {
  std::string_view name;
  disc_ral_handler_fn function;
};
} // namespace

static constexpr Builtin builtins[] = {
    {DISC_RAL_CALL_ALLOC_HOST, serve<allocate<DISC_RAL_MEMORY_HOST>>},
    {DISC_RAL_CALL_ALLOC_DEVICE, serve<allocate<DISC_RAL_MEMORY_DEVICE>>},
    {DISC_RAL_CALL_ALLOC_MANAGED, serve<allocate<DISC_RAL_MEMORY_MANAGED>>},
    {DISC_RAL_CALL_EXPECT_RESULT, serve<expect<&Execution::expectResult>>},
    {DISC_RAL_CALL_EXPECT_COPY, serve<expect<&Execution::expectCopy>>},
    {DISC_RAL_CALL_DEALLOC, serve<deallocate>},
    {DISC_RAL_CALL_LAUNCH, serve<launchKernel<false>>},
    {DISC_RAL_CALL_LAUNCH_CLUSTERS, serve<launchKernel<true>>},
    {DISC_RAL_CALL_ASYNC_BEGIN, serve<beginAsync>},
    {DISC_RAL_CALL_ASYNC_END, serve<endAsync>},
    {DISC_RAL_CALL_WAIT_TOKENS, serve<waitForTokens>},
    {DISC_RAL_CALL_SET_DEVICE, serve<setDevice>},
    {DISC_RAL_CALL_WAIT, serve<waitForStream>},
    {DISC_RAL_CALL_COPY_HOST, serve<copyHost>},
    {DISC_RAL_CALL_COPY, serve<copy>},
    {DISC_RAL_CALL_TAKE, serve<take>},
    {DISC_RAL_CALL_FILL, serve<fill>},
    {DISC_RAL_CALL_HOST_REGISTER, serve<registerHost>},
    {DISC_RAL_CALL_HOST_UNREGISTER, serve<unregisterHost>},
    {DISC_RAL_CALL_GET_GLOBAL, serve<getGlobal>},
    {DISC_RAL_CALL_TENSOR_MAP, serve<createTensorMap>},
    {DISC_RAL_CALL_ASSERT_FAILED, serve<assertFailed>},
    {DISC_RAL_CALL_PRINTF, serve<print>},
};

// The two calls that take any type carry it in their slot's user data.

static void *packType(ValueType type) {
  return reinterpret_cast<void *>(uintptr_t(type.rank + 1) << 8 | type.element);
}

static ValueType unpackType(void *packed) {
  auto bits = reinterpret_cast<uintptr_t>(packed);
  return {int32_t(bits & 0xff), int32_t(bits >> 8) - 1};
}

static int32_t receiveInput(disc_ral_execution_t *handle, void *type,
                            void **args) {
  Execution &execution = Execution::from(handle);
  return execution.guard([&] {
    execution.receiveInput(operand<int64_t>(args, 1), unpackType(type),
                           args[2]);
  });
}

static int32_t sendOutput(disc_ral_execution_t *handle, void *type,
                          void **args) {
  Execution &execution = Execution::from(handle);
  return execution.guard([&] {
    execution.sendOutput(operand<int64_t>(args, 1), unpackType(type), args + 2);
  });
}

std::optional<disc_ral_slot_t>
disc_ral::runtime::findBuiltin(const CallName &name) {
  if (name.target == DISC_RAL_TARGET_RECV_INPUT && name.inputs == "pvoid_i64")
    if (std::optional<ValueType> type = ValueType::parse(name.outputs))
      return disc_ral_slot_t{receiveInput, packType(*type)};

  constexpr std::string_view prefix = "pvoid_i64_";
  if (name.target == DISC_RAL_TARGET_SEND_OUTPUT && name.outputs == "void" &&
      name.inputs.substr(0, prefix.size()) == prefix)
    if (std::optional<ValueType> type =
            ValueType::parse(name.inputs.substr(prefix.size())))
      return disc_ral_slot_t{sendOutput, packType(*type)};

  std::string canonical = name.canonical();
  for (const Builtin &builtin : builtins)
    if (builtin.name == canonical)
      return disc_ral_slot_t{builtin.function, nullptr};
  return std::nullopt;
}
