//===- Cudnn.cpp - Convolution and pooling by cuDNN -----------------------===//

#include "Calls.h"
#include "CudaHandles.h"

#include <cudnn.h>

using namespace disc_ral;
using namespace disc_ral::vendor;

/// The only algorithm that cuDNN allows with the identity as the activation.
static constexpr cudnnConvolutionFwdAlgo_t algorithm =
    CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM;

static void check(cudnnStatus_t status, const char *call) {
  if (status != CUDNN_STATUS_SUCCESS)
    throw std::runtime_error(std::string(call) + " failed with " +
                             cudnnGetErrorString(status));
}
#define CHECKED(FUNCTION, ...) check(FUNCTION(__VA_ARGS__), #FUNCTION)

namespace {
template <typename Pointer, auto create, auto destroy>
class Descriptor {
public:
  Descriptor() { check(create(&pointer), "creating a cuDNN descriptor"); }
  Descriptor(const Descriptor &) = delete;
  Descriptor &operator=(const Descriptor &) = delete;
  ~Descriptor() { destroy(pointer); }
  operator Pointer() const { return pointer; }

private:
  Pointer pointer = nullptr;
};
#define DESCRIPTOR(KIND)                                                       \
  Descriptor<cudnn##KIND##Descriptor_t, cudnnCreate##KIND##Descriptor,         \
             cudnnDestroy##KIND##Descriptor>

struct Image : DESCRIPTOR(Tensor) {
  explicit Image(const std::array<int64_t, 4> &sizes) {
    if (sizes[0] * sizes[1] * sizes[2] * sizes[3] > INT32_MAX)
      throw std::invalid_argument("cuDNN cannot take a tensor of this size");
    CHECKED(cudnnSetTensor4dDescriptor, *this, CUDNN_TENSOR_NHWC,
            CUDNN_DATA_FLOAT, sizes[0], sizes[1], sizes[2], sizes[3]);
  }
};

struct Cudnn {
  explicit Cudnn(const Services &services) : services(services) {}
  void run(disc_ral_execution_t *execution, const Convolution &call);
  void run(disc_ral_execution_t *execution, const Pooling &call);
  /// A handle has one stream at a time, so hold `handles.mutex`.
  cudnnHandle_t getHandle(disc_ral_execution_t *execution);

  const Services &services;
  CudaHandles<cudnnHandle_t, cudnnDestroy> handles;
};
} // namespace

cudnnHandle_t Cudnn::getHandle(disc_ral_execution_t *execution) {
  cudnnHandle_t &handle = handles.get();
  if (!handle)
    CHECKED(cudnnCreate, &handle);
  CHECKED(cudnnSetStream, handle,
          static_cast<cudaStream_t>(services.getStream(execution)));
  return handle;
}

void Cudnn::run(disc_ral_execution_t *execution, const Convolution &call) {
  bool hasRelu = call.activation == "relu";
  if (!hasRelu && call.activation != "none")
    throw std::invalid_argument("cuDNN has no activation '" +
                                std::string(call.activation) + "'");
  Image input(call.input.sizes), output(call.output.sizes);
  Image bias({1, call.bias.sizes[0], 1, 1});
  const Window &h = call.height, &w = call.width;
  DESCRIPTOR(Filter) filter;
  CHECKED(cudnnSetFilter4dDescriptor, filter, CUDNN_DATA_FLOAT,
          CUDNN_TENSOR_NHWC, call.weights.sizes[0], call.weights.sizes[1],
          h.size, w.size);
  DESCRIPTOR(Convolution) convolution;
  CHECKED(cudnnSetConvolution2dDescriptor, convolution, h.padding, w.padding,
          h.stride, w.stride, h.dilation, w.dilation, CUDNN_CROSS_CORRELATION,
          CUDNN_DATA_FLOAT);
  // The default allows TF32, which keeps ten bits of each factor.
  CHECKED(cudnnSetConvolutionMathType, convolution, CUDNN_FMA_MATH);
  DESCRIPTOR(Activation) activation;
  CHECKED(cudnnSetActivationDescriptor, activation,
          hasRelu ? CUDNN_ACTIVATION_RELU : CUDNN_ACTIVATION_IDENTITY,
          CUDNN_NOT_PROPAGATE_NAN, 0);

  std::lock_guard lock(handles.mutex);
  cudnnHandle_t handle = getHandle(execution);
  size_t bytes = 0;
  CHECKED(cudnnGetConvolutionForwardWorkspaceSize, handle, input, filter,
          convolution, output, algorithm, &bytes);
  Workspace workspace(services, execution, DISC_RAL_MEMORY_DEVICE, bytes);
  float one = 1, addendScale = call.hasAddend();
  CHECKED(cudnnConvolutionBiasActivationForward, handle, &one, input,
          call.input.data(), filter, call.weights.data(), convolution,
          algorithm, workspace.get(), bytes, &addendScale, output,
          (call.hasAddend() ? call.addend : call.output).data(), bias,
          call.bias.data(), activation, output, call.output.data());
}

void Cudnn::run(disc_ral_execution_t *execution, const Pooling &call) {
  const Window &h = call.height, &w = call.width;
  if (h.dilation != 1 || w.dilation != 1)
    throw std::invalid_argument("cuDNN has no dilated pooling");
  Image input(call.input.sizes), output(call.output.sizes);
  DESCRIPTOR(Pooling) pooling;
  CHECKED(cudnnSetPooling2dDescriptor, pooling,
          call.isSum ? CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING
                     : CUDNN_POOLING_MAX,
          CUDNN_PROPAGATE_NAN, h.size, w.size, h.padding, w.padding, h.stride,
          w.stride);
  float scale = call.isSum ? h.size * w.size : 1, zero = 0;
  std::lock_guard lock(handles.mutex);
  CHECKED(cudnnPoolingForward, getHandle(execution), pooling, &scale, input,
          call.input.data(), &zero, output, call.output.data());
}

const Library *disc_ral_vendor_library() {
  static constexpr Handler handlers[] = {
      {DISC_RAL_CONVOLUTION("cudnn"), serve<Cudnn, Convolution>},
      {DISC_RAL_POOLING("cudnn"), serve<Cudnn, Pooling>}};
  static constexpr Library library = describe<Cudnn>(handlers);
  return &library;
}
