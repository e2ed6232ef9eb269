//===- CudaStream.cpp - An execution's work on a GPU ----------------------===//

#include "CUDA/CudaStream.h"
#include "CUDA/Transfer.h"

#include <algorithm>

using namespace disc_ral::runtime;

/// Freed memory waits for the queue. A loop that never waits is made to, rather
/// than hold more than this.
static constexpr size_t maxHeldBytes = size_t(1) << 30;
static constexpr size_t maxHeldBlocks = 4096;

CudaStream::CudaStream(CudaDevice &device, CudaModule &module)
    : device(device), driver(device.driver), module(module),
      wasLaunched(module.kernels.size()) {
  launched.reserve(module.kernels.size());
  CudaDevice::Scope current(device);
  // Non-blocking, so that the application's default stream does not wait on it.
  driver.check(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING),
               "create a CUDA stream");
}

CudaStream::~CudaStream() {
  device.tryInScope([&] { driver.cuStreamDestroy(stream); });
}

void CudaStream::begin(std::vector<Input> &inputs) {
  scope.emplace(device);
  stageInputs(inputs);
}

void CudaStream::commit(const std::vector<Input> &inputs) {
  copyBackInputs(inputs);
  wait();
}

void CudaStream::end() noexcept {
  if (!scope)
    return;
  // Only after a failure is work pending, and that failure is the one reported.
  if (pending)
    driver.cuStreamSynchronize(stream);
  onDrained();
  for (const Registration &registration : registrations)
    driver.cuMemHostUnregister(
        reinterpret_cast<void *>(registration.range.begin));
  registrations.clear();
  staged.clear();
  sharesHostMemory = false;
  scope.reset();
}

void *CudaStream::lendHandle() {
  pending = sharesHostMemory = true;
  return stream;
}

//===----------------------------------------------------------------------===//
// Launching and waiting
//===----------------------------------------------------------------------===//

void CudaStream::launch(const Launch &launch) {
  const int64_t *grid = launch.grid, *block = launch.block;
  CUresult result = driver.cuLaunchKernel(
      module.prepare(launch), grid[0], grid[1], grid[2], block[0], block[1],
      block[2], launch.sharedBytes, stream, launch.parameters, nullptr);
  driver.check(result, "launch kernel '", launch.kernel->name, "'");
  pending = true;
  if (!wasLaunched[launch.kernelIndex]) {
    wasLaunched[launch.kernelIndex] = true;
    launched.push_back(launch.kernelIndex);
  }
}

/// cuda.h says of these that all further work in the process fails alike.
static bool losesContext(CUresult result) {
  switch (result) {
  case CUDA_ERROR_ASSERT:
  case CUDA_ERROR_HARDWARE_STACK_ERROR:
  case CUDA_ERROR_ILLEGAL_ADDRESS:
  case CUDA_ERROR_ILLEGAL_INSTRUCTION:
  case CUDA_ERROR_INVALID_ADDRESS_SPACE:
  case CUDA_ERROR_INVALID_PC:
  case CUDA_ERROR_LAUNCH_FAILED:
  case CUDA_ERROR_LAUNCH_TIMEOUT:
  case CUDA_ERROR_MISALIGNED_ADDRESS:
    return true;
  default:
    return false;
  }
}

void CudaStream::wait() {
  if (!pending)
    return;
  CUresult result = driver.cuStreamSynchronize(stream);
  if (result == CUDA_SUCCESS)
    return onDrained();

  std::string notes;
  for (uint32_t index : launched) {
    const disc_ral_kernel_t &kernel = module.kernels[index];
    notes += concat("\n  launched since the last wait: '", kernel.name, "'");
    if (kernel.location)
      notes += concat(" at ", kernel.location);
  }
  if (losesContext(result))
    notes += "\n  the CUDA context is lost; the process must restart to use it";
  throwError(DISC_RAL_ERROR_DEVICE,
             "work on the GPU failed: ", driver.describe(result), notes);
}

void CudaStream::onDrained() noexcept {
  pending = false;
  for (uint32_t index : launched)
    wasLaunched[index] = false;
  launched.clear();
  reusable.clear();
  retired.clear();
  heldBytes = 0;
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Ref<Block> CudaStream::allocate(int32_t memory, size_t bytes,
                                size_t alignment) {
  for (size_t index = memory == DISC_RAL_MEMORY_DEVICE ? reusable.size() : 0;
       index-- > 0;) {
    // A block that is not unique is a result too.
    if (!reusable[index]->isUnique() ||
        !reusable[index]->reuseFor(bytes, alignment))
      continue;
    Ref<Block> block = std::move(reusable[index]);
    reusable.erase(reusable.begin() + index);
    heldBytes -= block->capacity;
    return block;
  }

  BlockPool &pool = device.getPool(memory);
  if (Ref<Block> block = pool.tryAllocate(bytes, alignment))
    return block;
  // What this stream and the other pool hold back may be enough.
  wait();
  device.trim();
  return pool.allocate(bytes, alignment);
}

void CudaStream::deallocate(const void *allocated, Ref<Block> block) {
  bool isForeign = !block;
  int32_t memory = isForeign ? DISC_RAL_MEMORY_HOST : block->memory;
  bool mayBeInUse =
      pending && (memory != DISC_RAL_MEMORY_HOST || sharesHostMemory);
  if (mayBeInUse && !isForeign) {
    heldBytes += block->capacity;
    (memory == DISC_RAL_MEMORY_DEVICE ? reusable : retired).push_back(block);
  }

  for (size_t index = registrations.size(); index-- > 0;)
    if (registrations[index].allocated == allocated)
      unregisterAt(index);

  // One large block that is freed and taken again in turn needs no wait.
  size_t heldBlocks = reusable.size() + retired.size();
  if ((mayBeInUse && isForeign) || heldBlocks > maxHeldBlocks ||
      (heldBytes > maxHeldBytes && heldBlocks > 1))
    wait();
}

void CudaStream::copy(const View &to, const View &from) {
  // An empty view's address says nothing, but the shapes must still agree.
  if (to.isEmpty() || from.isEmpty())
    return copyOnHost(to, from);
  bool toHost = isOnHost(to), fromHost = isOnHost(from);
  if (toHost && fromHost) {
    if (sharesHostMemory)
      wait();
    return copyOnHost(to, from);
  }
  pending = true;
  enqueueCopy(device, stream, to, from);
  // The driver only says that it "might" be done with pageable memory.
  if (toHost || fromHost)
    wait();
}

void CudaStream::fill(const View &to, const void *element) {
  if (to.isEmpty())
    return;
  if (isOnHost(to)) {
    if (sharesHostMemory)
      wait();
    return fillOnHost(to, element);
  }
  pending = true;
  enqueueFill(device, stream, to, element);
}
