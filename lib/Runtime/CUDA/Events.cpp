//===- Events.cpp - Events and streams, for an embedder -------------------===//

#include "CUDA/CudaDevice.h"

using namespace disc_ral::runtime;

namespace {
class CudaEvent final : public Event {
public:
  explicit CudaEvent(std::shared_ptr<CudaDevice> owner)
      : device(std::move(owner)), driver(device->driver) {
    CudaDevice::Scope current(*device);
    driver.check(driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING),
                 "create a CUDA event");
  }
  ~CudaEvent() override {
    device->tryInScope([&] { driver.cuEventDestroy(event); });
  }

  void record(void *stream) override {
    CudaDevice::Scope current(*device);
    driver.check(driver.cuEventRecord(event, static_cast<CUstream>(stream)),
                 "record a CUDA event");
  }

  void precede(void *stream) override {
    CudaDevice::Scope current(*device);
    driver.check(
        driver.cuStreamWaitEvent(static_cast<CUstream>(stream), event, 0),
        "make a CUDA stream wait for an event");
  }

  std::optional<int32_t> query() override {
    CUresult result = ask(driver.cuEventQuery);
    if (result == CUDA_ERROR_NOT_READY)
      return std::nullopt;
    return result;
  }

  int32_t wait() override { return ask(driver.cuEventSynchronize); }

private:
  /// Spares the captures of other streams.
  CUresult ask(CUresult (*function)(CUevent)) const {
    CUresult result = CUDA_ERROR_INVALID_CONTEXT;
    device->tryInScope([&] { result = function(event); });
    return result;
  }

  std::shared_ptr<CudaDevice> device;
  const Driver &driver;
  CUevent event = nullptr;
};
} // namespace

std::unique_ptr<Event> CudaDevice::createEvent() {
  return std::make_unique<CudaEvent>(shared_from_this());
}

bool CudaDevice::isCapturing(void *stream) const {
  Scope current(*this);
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  driver.check(
      driver.cuStreamIsCapturing(static_cast<CUstream>(stream), &status),
      "query the caller's stream");
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

int32_t CudaDevice::waitForAllStreams() const {
  // A wait for the context ruins any capture in it. Freeing memory waits for
  // every stream, and ruins none.
  CUresult result = CUDA_ERROR_INVALID_CONTEXT;
  tryInScope([&] {
    CUdeviceptr spare = 0;
    result = driver.cuMemAlloc(&spare, 1);
    if (result == CUDA_SUCCESS)
      result = driver.cuMemFree(spare);
  });
  return result;
}
