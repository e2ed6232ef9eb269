//===- Cudnn.cpp - Convolution by cuDNN -----------------------------------===//
//
// cuDNN computes the sums, and a kernel of our own does the rest in one pass:
// cuDNN's fused ReLU does not promise to keep a NaN. Sums that are rounded must
// get their bias before that, so they are added to an output that holds it.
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

bool Cudnn::tryLibrary(disc_ral_execution_t *execution,
                       const Convolution &call) {
  if (call.input.numElements() == 0)
    return false;
  std::lock_guard lock(mutex);
  check(cudnnSetStream(handle.get(), static_cast<cudaStream_t>(
                                         services.getStream(execution))),
        "cudnnSetStream");
  Key key = makeKey(call.allowsTf32, call.height, call.width);
  key.push_back(addsToOutput(call));
  appendWithAlignments(key, call.input, call.weights, call.output);
  std::shared_ptr<ConvolutionPlan> plan = plans.get(key, [&] {
    return std::make_shared<ConvolutionPlan>(handle.get(), call);
  });
  if (!plan->isSupported())
    return false;
  Workspace workspace(services, execution, DISC_RAL_MEMORY_DEVICE,
                      plan->getWorkspaceBytes());
  Plain plain{services, execution};
  Convolution rest = call;
  if (addsToOutput(call)) {
    plain.start(call);
    rest.bias.sizes[0] = rest.addend.sizes[0] = 0;
  }
  if (!plan->run(handle.get(), call, workspace.get()))
    return false;
  plain.finish(rest);
  return true;
}

void Cudnn::run(disc_ral_execution_t *execution, const Convolution &call) {
  // Few of cuDNN's engines take a tensor of 2^31 elements, so a batch is split.
  int64_t batch = call.output.sizes[0];
  int64_t perImage =
      std::max(call.input.numElements(), call.output.numElements()) / batch;
  int64_t step = std::max<int64_t>(INT32_MAX / perImage, 1);
  for (int64_t first = 0; first < batch; first += step) {
    Convolution part = call;
    for (auto *view : {&part.output, &part.input, &part.addend}) {
      if (view->sizes[0] == 0)
        continue;
      view->offset += first * view->strides[0];
      view->sizes[0] = std::min(step, batch - first);
    }
    if (!tryLibrary(execution, part))
      Plain{services, execution}.run(part);
  }
}

const Library *disc_ral_vendor_library() {
  static constexpr Handler handlers[] = {
      DISC_RAL_CONVOLUTION(Cudnn, "ral_cudnn_conv", F32),
      DISC_RAL_CONVOLUTION(Cudnn, "ral_cudnn_conv_tf32", F32),
      DISC_RAL_CONVOLUTION(Cudnn, "ral_cudnn_conv", F16),
      DISC_RAL_CONVOLUTION(Cudnn, "ral_cudnn_conv", BF16),
      DISC_RAL_POOLING(Cudnn, "ral_cudnn_pool")};
  static constexpr Library library = describe<Cudnn>(handlers);
  return &library;
}
