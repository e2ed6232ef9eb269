//===- Gpu.h - Runs PTX through the driver's API ----------------*- C++ -*-===//

#ifndef DISC_RAL_TEST_CONFORMANCE_PTX_GPU_H
#define DISC_RAL_TEST_CONFORMANCE_PTX_GPU_H

#include "../Driver/Application.h"

#include <fstream>
#include <list>
#include <sstream>

namespace disc_ral::test {

struct Geometry {
  unsigned blocks, threads, sharedBytes = 0;
};

/// A context with one module.
class Gpu : public Application {
public:
  explicit Gpu(const std::string &ptx) {
    std::string log(4096, '\0');
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                              CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log.data(), reinterpret_cast<void *>(log.size() - 1)};
    if (cuModuleLoadDataEx(&module, ptx.c_str(), 2, options, values))
      throw std::runtime_error(std::string("cannot load the PTX: ") +
                               log.c_str());
  }
  ~Gpu() { cuModuleUnload(module); }

  static std::string read(const std::string &path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
  }

  static int getArch() {
    CUdevice device = 0;
    int major = 0, minor = 0;
    require(cuInit(0));
    require(cuDeviceGet(&device, 0));
    require(cuDeviceGetAttribute(
        &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    require(cuDeviceGetAttribute(
        &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    return 10 * major + minor;
  }

  /// Copies each vector among the arguments to the device and back. Returns the
  /// text of the error, or nothing.
  template <typename... Ts>
  std::string tryRun(const std::string &kernel, Geometry geometry,
                     Ts &&...arguments) {
    CUfunction function = nullptr;
    require(cuModuleGetFunction(&function, module, kernel.c_str()));
    std::list<Copy> copies;
    void *parameters[] = {pass(copies, arguments)..., nullptr};
    CUresult result =
        cuLaunchKernel(function, geometry.blocks, 1, 1, geometry.threads, 1, 1,
                       geometry.sharedBytes, stream, parameters, nullptr);
    for (const Copy &copy : copies)
      cuMemcpyAsync(addressOf(copy.host), copy.device, copy.bytes, stream);
    if (CUresult waited = cuStreamSynchronize(stream))
      result = waited;
    for (const Copy &copy : copies)
      cuMemFree(copy.device);
    const char *name = "", *text = "";
    cuGetErrorName(result, &name);
    cuGetErrorString(result, &text);
    return result ? std::string(name) + ": " + text : "";
  }

  template <typename... Ts>
  void run(const std::string &kernel, Geometry geometry, Ts &&...arguments) {
    if (std::string error = tryRun(kernel, geometry, arguments...);
        !error.empty())
      throw std::runtime_error(error);
  }

private:
  struct Copy {
    void *host;
    size_t bytes;
    CUdeviceptr device = 0;
  };

  template <typename T>
  void *pass(std::list<Copy> &, T &scalar) {
    return &scalar;
  }

  template <typename T>
  void *pass(std::list<Copy> &copies, std::vector<T> &data) {
    Copy &copy =
        copies.emplace_back(Copy{data.data(), data.size() * sizeof(T)});
    require(cuMemAlloc(&copy.device, copy.bytes));
    require(
        cuMemcpyAsync(copy.device, addressOf(copy.host), copy.bytes, stream));
    return &copy.device;
  }

  CUmodule module = nullptr;
};

} // namespace disc_ral::test

#endif // DISC_RAL_TEST_CONFORMANCE_PTX_GPU_H
