//===- CudnnGraph.cpp - A convolution in cuDNN's graph API ----------------===//

#include "CudnnGraph.h"
#include "Plans.h"

using namespace disc_ral;
using namespace disc_ral::vendor;

namespace {
enum TensorId : int64_t { Input = 1, Weights, Output };

/// cuDNN does not take what it was asked.
struct Refusal : std::runtime_error {
  using runtime_error::runtime_error;
};
} // namespace

/// Whether another engine, or a plain kernel, is the answer to `status`. A
/// broken installation is better reported than made up for.
static bool isRefusal(cudnnStatus_t status) {
  int kind = CUDNN_STATUS_CATEGORY(status);
  return (kind == CUDNN_STATUS_NOT_SUPPORTED &&
          status != CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE) ||
         kind == CUDNN_STATUS_BAD_PARAM ||
         status == CUDNN_STATUS_INTERNAL_ERROR;
}

void vendor::check(cudnnStatus_t status, const char *call) {
  if (status == CUDNN_STATUS_SUCCESS)
    return;
  std::string message =
      std::string(call) + " failed with " + cudnnGetErrorString(status);
  if (isRefusal(status))
    throw Refusal(message);
  throw std::runtime_error(message);
}

/// Returns false if cuDNN refuses something in `body`.
template <typename Body>
static bool attempt(Body body) {
  try {
    body();
    return true;
  } catch (const Refusal &) {
    return false;
  }
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
  check(cudnnBackendCreateDescriptor(type, &pointer),
        "cudnnBackendCreateDescriptor");
}

Descriptor &Descriptor::finalize() {
  check(cudnnBackendFinalize(pointer), "cudnnBackendFinalize");
  return *this;
}

int64_t Descriptor::get(cudnnBackendAttributeName_t name,
                        cudnnBackendAttributeType_t type, int64_t room,
                        void *values) const {
  int64_t count = 0;
  check(cudnnBackendGetAttribute(pointer, name, type, room, &count, values),
        "cudnnBackendGetAttribute");
  return values ? std::min(count, room) : count;
}

static cudnnDataType_t getType(const View<4> &view) {
  return view.element == DISC_RAL_F16    ? CUDNN_DATA_HALF
         : view.element == DISC_RAL_BF16 ? CUDNN_DATA_BFLOAT16
                                         : CUDNN_DATA_FLOAT;
}

Descriptor &ConvolutionPlan::makeTensor(int64_t id, const View<4> &view) {
  auto [n, c, h, w] = view.sizes;
  return make(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id})
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, {getType(view)})
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, {n, c, h, w})
      .set(CUDNN_ATTR_TENSOR_STRIDES, {h * w * c, 1, w * c, c})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {alignmentOf(view)})
      .finalize();
}

Descriptor &ConvolutionPlan::makeGraph(cudnnHandle_t handle,
                                       const Convolution &call) {
  const Window &h = call.height, &w = call.width;
  Descriptor &convolution =
      make(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
          .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE,
               {CUDNN_DATA_FLOAT})
          .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
               {CUDNN_CROSS_CORRELATION})
          .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {2})
          .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, {h.padding, w.padding})
          .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, {h.padding, w.padding})
          .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, {h.dilation, w.dilation})
          .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, {h.stride, w.stride})
          .finalize();
  Descriptor &operation =
      make(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
          .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
               makeTensor(Input, call.input))
          .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
               makeTensor(Weights, call.weights))
          .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
               makeTensor(Output, call.output))
          .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, convolution)
          .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT,
               {1.0F})
          .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT,
               {addsToOutput(call) ? 1.0F : 0.0F})
          .finalize();
  return make(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation)
      .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, {handle})
      .finalize();
}

/// Whether the engine of `configuration` sums in f32, the same way each time,
/// and keeps a NaN to the windows that hold it. It must be precompiled, or a
/// captured graph could outlive its code.
static bool isFaithful(const Descriptor &configuration,
                       bool allowsTensorCores) {
  Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  configuration.get(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                    1, static_cast<void *>(&engine.pointer));
  cudnnBackendNumericalNote_t numerics[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
  auto *lastNumeric = numerics + engine.get(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                            CUDNN_TYPE_NUMERICAL_NOTE,
                                            std::size(numerics), numerics);
  cudnnBackendBehaviorNote_t habits[CUDNN_BEHAVIOR_NOTE_TYPE_COUNT];
  auto *lastHabit =
      habits + engine.get(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE,
                          CUDNN_TYPE_BEHAVIOR_NOTE, std::size(habits), habits);
  // Each of the other notes is of a way to lose precision or order. Tensor
  // cores take f32 only as TF32.
  auto isHarmless = [&](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && allowsTensorCores);
  };
  return std::all_of(numerics, lastNumeric, isHarmless) &&
         !std::count(habits, lastHabit,
                     CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION);
}

void ConvolutionPlan::chooseEngine(cudnnHandle_t handle,
                                   const Descriptor &graph,
                                   cudnnBackendHeurMode_t mode,
                                   int64_t maxWorkspaceBytes) {
  Descriptor heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, {mode})
      .finalize();
  auto getResults = [&](int64_t room, void *results) {
    return heuristic.get(CUDNN_ATTR_ENGINEHEUR_RESULTS,
                         CUDNN_TYPE_BACKEND_DESCRIPTOR, room, results);
  };
  std::vector<std::unique_ptr<Descriptor>> ranked(getResults(0, nullptr));
  if (ranked.empty())
    return;
  std::vector<cudnnBackendDescriptor_t> pointers;
  for (std::unique_ptr<Descriptor> &each : ranked) {
    each = std::make_unique<Descriptor>(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    pointers.push_back(each->pointer);
  }
  ranked.resize(
      getResults(pointers.size(), static_cast<void *>(pointers.data())));

  for (size_t index = 0; index < ranked.size() && !plan; ++index)
    attempt([&] {
      if (!isFaithful(*ranked[index], allowsTensorCores))
        return;
      auto candidate =
          std::make_unique<Descriptor>(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      candidate->set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, *ranked[index])
          .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, {handle})
          .finalize()
          .get(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1,
               &workspaceBytes);
      if (workspaceBytes > maxWorkspaceBytes)
        return;
      parts.push_back(std::move(ranked[index]));
      plan = std::move(candidate);
    });
}

ConvolutionPlan::ConvolutionPlan(cudnnHandle_t handle, const Convolution &call)
    : allowsTensorCores(call.allowsTf32 || call.input.element != DISC_RAL_F32) {
  // Room for a copy of each tensor in another layout, but not for every window.
  int64_t maxWorkspaceBytes =
      (int64_t(256) << 20) +
      2 * sizeof(float) *
          (call.input.numElements() + call.weights.numElements() +
           call.output.numElements());
  attempt([&] {
    const Descriptor &graph = makeGraph(handle, call);
    for (auto mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK})
      if (!plan)
        attempt([&] { chooseEngine(handle, graph, mode, maxWorkspaceBytes); });
  });
}

bool ConvolutionPlan::run(cudnnHandle_t handle, const Convolution &call,
                          void *workspace) const {
  return attempt([&] {
    Descriptor addresses(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    addresses.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {Input, Weights, Output})
        .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
             {call.input.data(), call.weights.data(), call.output.data()})
        .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR,
             {workspace})
        .finalize();
    check(cudnnBackendExecute(handle, plan->pointer, addresses.pointer),
          "cudnnBackendExecute");
  });
}
