//===- CudaStream.h - An execution's work on a GPU --------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CUDA_CUDASTREAM_H
#define DISC_RAL_RUNTIME_CUDA_CUDASTREAM_H

#include "CUDA/CudaModule.h"
#include "CUDA/HeldBlocks.h"
#include "CUDA/Reports.h"

#include <optional>

namespace disc_ral::runtime {

class CudaStream final : public Stream {
public:
  CudaStream(CudaDevice &device, CudaModule &module, CUstream given);
  ~CudaStream() override;

  /// Apart from the constructor, so that the destructor undoes a partial one.
  void open();

  void begin(std::vector<Input> &inputs, Completion how) override;
  void commit(const std::vector<Input> &inputs) override;
  void keepUntilDone(Ref<Block> block) override;
  std::optional<Error> end(bool failed) noexcept override;
  void finish() override;
  void retire(int32_t status) override;
  uint64_t countFailures() const override { return reports.countFailures(); }

  Ref<Block> allocate(int32_t memory, size_t bytes, size_t alignment) override;
  void deallocate(const void *allocated, Ref<Block> block) override;

  void launch(const Launch &launch) override;
  void wait() override;
  bool tryWait() override;
  int64_t beginAsync(const int64_t *tokens, size_t count) override {
    return lanes.beginAsync(tokens, count);
  }
  void endAsync() override { lanes.endAsync(); }
  void waitForTokens(const int64_t *tokens, size_t count) override;
  void copy(const View &to, const View &from) override;
  void fill(const View &to, const void *element) override;
  void registerHost(const void *allocated, const View &view) override;
  void unregisterHost(const View &view) override;
  void startTimer() override;
  std::optional<int64_t> stopTimer() override;
  bool isOnDevice(const View &view) const override {
    return getMemoryType(view.data) == CU_MEMORYTYPE_DEVICE;
  }
  const char *findTieToDevice() const override;
  void *lendHandle() override;
  Device *getGpu() const override { return &device; }
  void launchOwn(const void *image, const char *name, int64_t items,
                 void *argument) override;
  void writeTensorMap(void *to, const disc_ral_tensor_map_t &map) override;

private:
  struct HostInput {
    ByteRange range;
    Input *input;
  };
  /// A range that the driver has registered, which executions share.
  struct Pin;
  struct Registration {
    ByteRange range;
    const void *allocated;
    /// Overlapping views share one registration.
    int users;
    Pin *pin = nullptr;
  };

  // In Staging.cpp.
  void stageInputs(std::vector<Input> &inputs);
  void stageGroup(const HostInput *first, const HostInput *last,
                  ByteRange range);
  void copyBackInputs(const std::vector<Input> &inputs);

  // In Registration.cpp.
  /// The driver's CU_MEMORYTYPE_*, with managed memory as device memory; zero
  /// for plain host memory.
  unsigned getMemoryType(const void *pointer) const;
  void unregisterAt(size_t index);
  /// Whether `range` lies partly in a registered one and partly outside.
  static bool crossesPin(ByteRange range);
  /// Null if `range` is in memory that someone else made visible to the GPU.
  Pin *acquirePin(ByteRange range);
  CUresult releasePin(Pin *pin) noexcept;

  // In Transfer.cpp.
  /// Both views are in device or managed memory.
  void enqueueCopy(const View &to, const View &from);
  /// Between the host and the device. Some layouts make it wait.
  void enqueueTransfer(const View &to, const View &from, bool toHost);
  void transferDensely(const View &to, const View &from, bool toHost);
  /// `element` is read at once.
  void enqueueFill(const View &to, const void *element);

  // In Waiting.cpp.
  bool isCapturing() const;
  void beginCapture();
  void endCapture() noexcept;
  void refuseWaitInCapture() const;
  void recordTime(CUevent &event);
  /// Throws what a wait that returned `result` has brought to light.
  void checkWait(CUresult result);
  [[noreturn]] void throwFault(CUresult result);
  /// Forgets all that waited for the queue to empty.
  void onDrained() noexcept;

  bool mayBeInUse(int32_t memory) const {
    return lanes.isPending() &&
           (memory != DISC_RAL_MEMORY_HOST || sharesHostMemory);
  }

  CudaDevice &device;
  const Driver &driver;
  CudaModule &module;
  Lanes lanes;
  Reports reports;
  HeldBlocks held;
  /// The start and the stop, made on first use.
  std::array<CUevent, 2> timer = {};
  std::optional<CudaDevice::Scope> scope;
  Completion completion = Completion::Wait;
  /// During a capture, the mode that the thread had before it.
  std::optional<CUstreamCaptureMode> capture;

  /// Whether queued work could be using host memory.
  bool sharesHostMemory = false;
  /// The kernels launched since the last wait, as a list and as a set. The
  /// first `numInGraphs` are never forgotten, as a graph may launch them again.
  std::vector<uint32_t> launched;
  std::vector<bool> wasLaunched;
  size_t numInGraphs = 0;

  std::vector<HostInput> hostInputs;
  std::vector<Ref<Block>> staged;
  std::vector<Registration> registrations;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_CUDASTREAM_H
