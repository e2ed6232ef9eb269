//===- CudaModule.h - Kernels loaded into the driver ------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CUDA_CUDAMODULE_H
#define DISC_RAL_RUNTIME_CUDA_CUDAMODULE_H

#include "CUDA/CudaDevice.h"
#include "Core/StructArray.h"

namespace disc_ral::runtime {

class CudaModule final : public DeviceModule {
public:
  CudaModule(CudaDevice &device, const disc_ral_device_code_t &code);
  ~CudaModule() override;

  /// Apart from the constructor, so that the destructor undoes a partial load.
  void load();

  std::unique_ptr<Stream> createStream(void *given) override;

  /// The function to launch, opted in to what `launch` needs.
  CUfunction prepare(const Launch &launch) {
    Function &function = functions[launch.kernelIndex];
    if (launch.sharedBytes >
        function.maxDynamicShared.load(std::memory_order_acquire))
      raiseSharedLimit(function, launch);
    if (launch.hasClusters)
      prepareForClusters(function, launch);
    return function.handle;
  }

  /// How deep the kernel of `launch` may recurse.
  uint32_t getCallDepth(const Launch &launch) const {
    return functions[launch.kernelIndex].callDepth;
  }

  const StructArray<disc_ral_kernel_t> kernels;

private:
  struct Function {
    CUfunction handle = nullptr;
    int staticShared = 0;
    uint32_t callDepth = 0;
    std::atomic<int> maxDynamicShared{0};
    std::atomic<bool> allowsLargeClusters{false};
  };

  CUmodule loadBinary(uint32_t index);
  void loadFunction(const disc_ral_kernel_t &kernel, Function &function);
  void checkParameters(const disc_ral_kernel_t &kernel, CUfunction function);
  void raiseSharedLimit(Function &function, const Launch &launch);
  void prepareForClusters(Function &function, const Launch &launch);

  CudaDevice &device;
  const Driver &driver;
  StructArray<disc_ral_binary_t> binaries;
  /// Null for a binary that no kernel uses.
  std::vector<CUmodule> modules;
  /// Whether the driver compiled each of those from PTX.
  std::vector<bool> isJitted;
  std::vector<Function> functions;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_CUDAMODULE_H
