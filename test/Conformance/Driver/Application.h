//===- Application.h - A host with CUDA state of its own --------*- C++ -*-===//
//
// Uses nothing but the driver's API, so it works on a GPU and on the stand-in.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_TEST_CONFORMANCE_DRIVER_APPLICATION_H
#define DISC_RAL_TEST_CONFORMANCE_DRIVER_APPLICATION_H

#include "disc-ral/Runtime/Runtime.h"

#include <cuda.h>

#include <functional>
#include <vector>

namespace disc_ral::test {

/// In a program with Main.cpp, the path on its command line.
extern const char *bundle;

inline void require(CUresult result) {
  if (result == CUDA_SUCCESS)
    return;
  const char *name = nullptr;
  cuGetErrorName(result, &name);
  throw std::runtime_error(name ? name : "an unknown CUDA error");
}

inline CUdeviceptr addressOf(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

/// A CUDA context that is not the primary one and is current, with a stream.
class Application {
public:
  explicit Application(int ordinal = 0) {
    CUdevice device = 0;
    require(cuInit(0));
    require(cuDeviceGet(&device, ordinal));
#if CUDA_VERSION >= 13000
    require(cuCtxCreate(&context, nullptr, 0, device));
#else
    require(cuCtxCreate(&context, 0, device));
#endif
    require(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  }
  Application(const Application &) = delete;
  ~Application() {
    cuStreamSynchronize(stream);
    for (CUgraphExec graph : graphs)
      cuGraphExecDestroy(graph);
    for (CUdeviceptr buffer : buffers)
      cuMemFree(buffer);
    cuStreamDestroy(stream);
    cuCtxDestroy(context);
  }

  disc_ral_context_options_t getOptions() const {
    disc_ral_context_options_t options =
        Context::optionsFor(DISC_RAL_DEVICE_CUDA);
    options.cuda_context = context;
    return options;
  }

  /// Makes a device buffer that lasts as long as the application.
  disc_ral_value_t upload(const std::vector<float> &data) {
    CUdeviceptr buffer = 0;
    size_t bytes = data.size() * sizeof(float);
    require(cuMemAlloc(&buffer, bytes));
    buffers.push_back(buffer);
    require(cuMemcpyAsync(buffer, addressOf(data.data()), bytes, stream));
    require(cuStreamSynchronize(stream));
    views.push_back(std::make_unique<MemRef<float, 1>>(MemRef<float, 1>::dense(
        reinterpret_cast<float *>(buffer), {int64_t(data.size())})));
    return valueOf(*views.back(), DISC_RAL_MEMORY_DEVICE);
  }

  /// Reads a dense vector, in stream order.
  std::vector<float> download(const disc_ral_value_t &value) const {
    std::vector<float> data(value.sizes[0]);
    require(cuMemcpyAsync(addressOf(data.data()), addressOf(value.data),
                          data.size() * sizeof(float), stream));
    require(cuStreamSynchronize(stream));
    return data;
  }

  /// Captures what `body` queues, in the strictest mode.
  CUgraphExec capture(const std::function<void()> &body) {
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    require(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    body();
    require(cuStreamEndCapture(stream, &graph));
    require(cuGraphInstantiateWithFlags(&executable, graph, 0));
    graphs.push_back(executable);
    require(cuGraphDestroy(graph));
    return executable;
  }

  CUcontext context = nullptr;
  CUstream stream = nullptr;

private:
  std::vector<CUdeviceptr> buffers;
  std::vector<std::unique_ptr<MemRef<float, 1>>> views;
  std::vector<CUgraphExec> graphs;
};

} // namespace disc_ral::test

#endif // DISC_RAL_TEST_CONFORMANCE_DRIVER_APPLICATION_H
