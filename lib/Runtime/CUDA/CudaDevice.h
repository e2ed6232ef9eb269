//===- CudaDevice.h - One GPU and its memory --------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CUDA_CUDADEVICE_H
#define DISC_RAL_RUNTIME_CUDA_CUDADEVICE_H

#include "CUDA/Driver.h"
#include "Core/Device.h"

#include <map>

namespace disc_ral::runtime {

/// Uses the caller's context, or else the device's primary one, which CUDA's
/// libraries share.
class CudaDevice final : public Device,
                         public std::enable_shared_from_this<CudaDevice> {
public:
  CudaDevice(int32_t requested, CUcontext given, BlockPool &hostPool,
             Printer &printer, const disc_ral_allocator_t &allocator);
  ~CudaDevice() override;

  std::unique_ptr<DeviceModule>
  load(const disc_ral_device_code_t &code) override;
  void trim() override;
  int32_t getArch() const override { return arch; }
  int32_t getOrdinal() const override { return ordinal; }
  bool isStandIn() const override { return driver.isStandIn; }
  void runAsCurrent(const std::function<void()> &body) override;
  // In Events.cpp.
  std::unique_ptr<Event> createEvent() override;
  bool isCapturing(void *stream) const override;
  int32_t waitForAllStreams() const override;

  BlockPool &getPool(int32_t memory) const;
  /// Takes back what other libraries had of `pool`, which waits for the GPU.
  void reclaim(BlockPool &pool) const;

  /// Loads a kernel of `Stream::launchOwn` on its first use. The context must
  /// be current.
  CUfunction getOwnKernel(const void *image, const char *name);

  /// Makes the context current while it lives, then restores the thread's own.
  class Scope {
  public:
    explicit Scope(const CudaDevice &device);
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;
    ~Scope();

  private:
    const Driver &driver;
  };

  /// While it lives, the thread may free memory without spoiling a capture.
  class RelaxedCapture {
  public:
    explicit RelaxedCapture(const Driver &driver);
    RelaxedCapture(const RelaxedCapture &) = delete;
    RelaxedCapture &operator=(const RelaxedCapture &) = delete;
    ~RelaxedCapture();

  private:
    const Driver &driver;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  };

  /// For clean-up, which has nobody to report a failure to.
  template <typename Body>
  void tryInScope(Body body) const noexcept {
    disc_ral_error_destroy(catchErrors([&] {
      Scope scope(*this);
      RelaxedCapture relaxed(driver);
      body();
    }));
  }

  const Driver driver;
  /// The context's, for as long as a stream lives.
  Printer &printer;
  int64_t maxPitch = 0;
  /// Per block, static and dynamic together, for a kernel that opts in.
  int32_t maxSharedMemory = 0;
  bool seesRegisteredHostPointers = false;
  /// Without concurrent managed access, the host may touch no managed memory
  /// while any kernel runs. Mapped host memory then takes its place.
  bool mapsManagedMemory = false;

private:
  void findDevice();
  static void *allocate(void *self, int32_t memory, size_t bytes, size_t);
  static void deallocate(void *self, int32_t memory, void *pointer, size_t);
  /// `callersAllocator`, made safe to free with during a capture.
  disc_ral_allocator_t wrapCallersAllocator();

  int32_t ordinal;
  CUdevice device = 0;
  CUcontext context;
  bool isPrimary;
  int32_t arch = 0;
  BlockPool &hostPool;
  disc_ral_allocator_t callersAllocator;
  Ref<BlockPool> devicePool;
  Ref<BlockPool> managedPool;

  struct OwnModule {
    CUmodule handle = nullptr;
    std::map<std::string, CUfunction, std::less<>> kernels;
  };
  std::mutex ownMutex;
  std::map<const void *, OwnModule> ownModules;
};

/// What the driver guarantees for an allocation.
inline constexpr size_t cudaAlignment = 256;

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_CUDADEVICE_H
