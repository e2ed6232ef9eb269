//===- CudaStream.h - An execution's work on a GPU --------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CUDA_CUDASTREAM_H
#define DISC_RAL_RUNTIME_CUDA_CUDASTREAM_H

#include "CUDA/CudaModule.h"

#include <optional>

namespace disc_ral::runtime {

class CudaStream final : public Stream {
public:
  CudaStream(CudaDevice &device, CudaModule &module);
  ~CudaStream() override;

  void begin(std::vector<Input> &inputs) override;
  void commit(const std::vector<Input> &inputs) override;
  void end() noexcept override;

  Ref<Block> allocate(int32_t memory, size_t bytes, size_t alignment) override;
  void deallocate(const void *allocated, Ref<Block> block) override;

  void launch(const Launch &launch) override;
  void wait() override;
  void copy(const View &to, const View &from) override;
  void fill(const View &to, const void *element) override;
  void registerHost(const void *allocated, const View &view) override;
  void unregisterHost(const View &view) override;
  void *lendHandle() override;

private:
  struct HostInput {
    ByteRange range;
    Input *input;
  };
  struct Registration {
    ByteRange range;
    const void *allocated;
    /// Overlapping views share one registration.
    int users;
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
  bool isOnHost(const View &view) const {
    return getMemoryType(view.data) != CU_MEMORYTYPE_DEVICE;
  }
  void unregisterAt(size_t index);

  /// Forgets all that waited for the queue to empty.
  void onDrained() noexcept;

  CudaDevice &device;
  const Driver &driver;
  CudaModule &module;
  CUstream stream = nullptr;
  std::optional<CudaDevice::Scope> scope;

  bool pending = false;
  /// Whether queued work could be using host memory.
  bool sharesHostMemory = false;
  /// The kernels launched since the last wait, as a list and as a set.
  std::vector<uint32_t> launched;
  std::vector<bool> wasLaunched;

  /// Freed device memory, which later work on this stream may have at once.
  std::vector<Ref<Block>> reusable;
  /// Other freed memory, which the host could touch ahead of the queue.
  std::vector<Ref<Block>> retired;
  size_t heldBytes = 0;

  std::vector<HostInput> hostInputs;
  std::vector<Ref<Block>> staged;
  std::vector<Registration> registrations;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CUDA_CUDASTREAM_H
