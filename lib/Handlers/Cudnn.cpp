//===- Cudnn.cpp - Convolution by cuDNN -----------------------------------===//
//
// cuDNN computes the sums, and a kernel of our own does the rest in one pass:
// cuDNN's fused ReLU does not promise to keep a NaN.
//
//===----------------------------------------------------------------------===//

#include "CudnnGraph.h"
#include "Plain.h"
#include "Plans.h"

using namespace disc_ral;
using namespace disc_ral::vendor;

namespace {
struct Cudnn {
  explicit Cudnn(const Services &services);
  void run(disc_ral_execution_t *execution, const Convolution &call);
  void run(disc_ral_execution_t *execution, const Pooling &call) const {
    Plain{services, execution}.run(call);
  }
  bool tryLibrary(disc_ral_execution_t *execution, const Convolution &call);

  const Services &services;
  /// Guards the handle, which serves one thread and one stream at a time.
  std::mutex mutex;
  std::unique_ptr<cudnnContext, decltype(&cudnnDestroy)> handle{nullptr,
                                                                cudnnDestroy};
  Plans<ConvolutionPlan> plans;
};
} // namespace

Cudnn::Cudnn(const Services &services) : services(services) {
  cudnnHandle_t made = nullptr;
  check(cudnnCreate(&made), "cudnnCreate");
  handle.reset(made);
}

/// Computes the sums alone.
bool Cudnn::tryLibrary(disc_ral_execution_t *execution,
                       const Convolution &call) {
  if (call.input.numElements() == 0)
    return false;
  std::lock_guard lock(mutex);
  check(cudnnSetStream(handle.get(), static_cast<cudaStream_t>(
                                         services.getStream(execution))),
        "cudnnSetStream");
  Key key = makeKey(0, call.height, call.width);
  appendWithAlignments(key, call.input, call.weights, call.output);
  std::shared_ptr<ConvolutionPlan> plan = plans.get(key, [&] {
    return std::make_shared<ConvolutionPlan>(handle.get(), call);
  });
  if (!plan->isSupported())
    return false;
  Workspace workspace(services, execution, DISC_RAL_MEMORY_DEVICE,
                      plan->getWorkspaceBytes());
  return plan->run(handle.get(), call, workspace.get());
}

void Cudnn::run(disc_ral_execution_t *execution, const Convolution &call) {
  // Few of cuDNN's engines take a tensor of 2^31 elements, so a batch is split.
  int64_t batch = call.output.sizes[0];
  int64_t perImage =
      std::max(call.input.numElements(), call.output.numElements()) / batch;
  int64_t step = std::max<int64_t>(INT32_MAX / perImage, 1);
  Plain plain{services, execution};
  for (int64_t first = 0; first < batch; first += step) {
    Convolution part = call;
    for (auto *view : {&part.output, &part.input, &part.addend}) {
      if (view->sizes[0] == 0)
        continue;
      view->offset += first * view->strides[0];
      view->sizes[0] = std::min(step, batch - first);
    }
    if (tryLibrary(execution, part))
      plain.finish(part);
    else
      plain.run(part);
  }
}

const Library *disc_ral_vendor_library() {
  static constexpr Handler handlers[] = {
      {DISC_RAL_CONVOLUTION("cudnn"), serve<Cudnn, Convolution>},
      {DISC_RAL_POOLING("cudnn"), serve<Cudnn, Pooling>}};
  static constexpr Library library = describe<Cudnn>(handlers);
  return &library;
}
