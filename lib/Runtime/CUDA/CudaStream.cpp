//===- CudaStream.cpp - An execution's work on a GPU ----------------------===//

#include "CUDA/CudaStream.h"

#include <algorithm>

using namespace disc_ral::runtime;

CudaStream::CudaStream(CudaDevice &device, CudaModule &module, CUstream given)
    : device(device), driver(device.driver), module(module),
      lanes(driver, given), reports(driver, device.printer, module.kernels),
      held(device.getPool(DISC_RAL_MEMORY_DEVICE)),
      wasLaunched(module.kernels.size()) {
  launched.reserve(module.kernels.size());
}

void CudaStream::open() {
  CudaDevice::Scope current(device);
  CudaDevice::RelaxedCapture relaxed(driver);
  lanes.open();
  reports.open();
}

CudaStream::~CudaStream() {
  device.tryInScope([&] {
    // A wait for the stream would ruin a capture that the caller has under way.
    bool capturing = false;
    if (lanes.isPending())
      disc_ral_error_destroy(catchErrors([&] {
        capturing = isCapturing();
        capturing ? lanes.waitForMark() : lanes.followCaller();
      }));
    if (!capturing)
      lanes.waitForAll();
    for (CUevent event : timer)
      if (event)
        driver.cuEventDestroy(event);
    reports.close();
    lanes.close();
  });
}

//===----------------------------------------------------------------------===//
// Runs
//===----------------------------------------------------------------------===//

void CudaStream::begin(std::vector<Input> &inputs, Completion how) {
  completion = how;
  scope.emplace(device);
  if (isCapturing()) {
    beginCapture();
    lanes.forWork();
  } else {
    lanes.followCaller();
  }
  if (completion == Completion::Wait)
    refuseWaitInCapture();
  stageInputs(inputs);
}

void CudaStream::commit(const std::vector<Input> &inputs) {
  lanes.endAsync();
  if (completion == Completion::Wait) {
    copyBackInputs(inputs);
    return wait();
  }
  lanes.join();
  if (!registrations.empty() || (held.isOverLimit() && !capture))
    wait();
  if (!capture)
    lanes.mark();
}

std::optional<Error> CudaStream::end(bool failed) noexcept {
  if (!scope)
    return {};
  lanes.endAsync();
  std::optional<Error> assertion;
  if (capture) {
    endCapture();
  } else if (failed) {
    lanes.waitForAll();
    lanes.abandon();
    onDrained();
    assertion = reports.takeAfterFault();
  }
  for (const Registration &registration : registrations)
    releasePin(registration.pin);
  registrations.clear();
  staged.clear();
  sharesHostMemory &= lanes.isPending();
  scope.reset();
  return assertion;
}

const char *CudaStream::findTieToDevice() const {
  if (lanes.isCallers())
    return "the caller supplied the stream";
  return registrations.empty() ? nullptr : "the run has registered host memory";
}

void *CudaStream::lendHandle() {
  sharesHostMemory = true;
  return lanes.forWork();
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

static CUresult launchClusters(const Driver &driver, CUfunction function,
                               const Launch &launch, CUstream stream,
                               void **parameters) {
  CUlaunchAttribute cluster = {};
  cluster.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  cluster.value.clusterDim.x = launch.cluster[0];
  cluster.value.clusterDim.y = launch.cluster[1];
  cluster.value.clusterDim.z = launch.cluster[2];
  CUlaunchConfig config = {};
  config.gridDimX = launch.grid[0];
  config.gridDimY = launch.grid[1];
  config.gridDimZ = launch.grid[2];
  config.blockDimX = launch.block[0];
  config.blockDimY = launch.block[1];
  config.blockDimZ = launch.block[2];
  config.sharedMemBytes = launch.sharedBytes;
  config.hStream = stream;
  config.attrs = &cluster;
  config.numAttrs = 1;
  return driver.cuLaunchKernelEx(&config, function, parameters, nullptr);
}

void CudaStream::launch(const Launch &launch) {
  const int64_t *grid = launch.grid, *block = launch.block;
  CUfunction function = module.prepare(launch);
  void **parameters =
      reports.parametersFor(launch, module.getCallDepth(launch));
  CUstream stream = lanes.forWork();
  CUresult result =
      launch.hasClusters
          ? launchClusters(driver, function, launch, stream, parameters)
          : driver.cuLaunchKernel(function, grid[0], grid[1], grid[2], block[0],
                                  block[1], block[2], launch.sharedBytes,
                                  stream, parameters, nullptr);
  // A launch may be the first to hear of an earlier kernel's fault.
  if (result && *noteLostContext(result))
    throwFault(result);
  driver.check(result, "launch kernel '", launch.kernel->name, "'");
  if (!wasLaunched[launch.kernelIndex]) {
    wasLaunched[launch.kernelIndex] = true;
    launched.push_back(launch.kernelIndex);
  }
  // So its text comes where the CPU's does, and has the whole buffer.
  if (printsOf(*launch.kernel).size() && completion == Completion::Wait)
    checkWait(lanes.waitFor(lanes.getLatest()));
}

void CudaStream::launchOwn(const void *image, const char *name, int64_t items,
                           void *argument) {
  constexpr int64_t threads = 256, maxBlocks = 65535;
  CUfunction function = device.getOwnKernel(image, name);
  int64_t blocks = std::min((items - 1) / threads + 1, maxBlocks);
  CUresult result =
      driver.cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0,
                            lanes.forWork(), &argument, nullptr);
  if (result && *noteLostContext(result))
    throwFault(result);
  driver.check(result, "launch the runtime's kernel '", name, "'");
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// Lets the stand-in catch an access to the part of a block that is to spare.
static Ref<Block> bound(const Driver &driver, Ref<Block> block) {
  if (driver.boundBuffer)
    driver.boundBuffer(block->base, block->capacity, block->data, block->bytes);
  return block;
}

Ref<Block> CudaStream::allocate(int32_t memory, size_t bytes,
                                size_t alignment) {
  if (memory == DISC_RAL_MEMORY_DEVICE)
    if (Ref<Block> block = held.reuse(bytes, alignment, lanes))
      return bound(driver, std::move(block));

  // Mapped memory does not come with the alignment that the rest has.
  if (memory == DISC_RAL_MEMORY_MANAGED)
    alignment = std::max(alignment, cudaAlignment);
  BlockPool &pool = device.getPool(memory);
  if (pool.hasManyReturned() && !capture)
    device.reclaim(pool);
  Ref<Block> block = pool.tryAllocate(bytes, alignment);
  if (!block) {
    // What this stream and the other pool hold back may be enough.
    if (!capture)
      wait();
    device.trim();
    block = pool.allocate(bytes, alignment);
  }
  if (memory != DISC_RAL_MEMORY_HOST)
    block->device = device.shared_from_this();
  return bound(driver, std::move(block));
}

void CudaStream::keepUntilDone(Ref<Block> block) {
  if (!mayBeInUse(block->memory))
    return;
  // It is ordered like any operation, though the driver has nothing to do.
  try {
    lanes.forWork();
    held.hold(block, lanes.getLatest());
  } catch (...) {
    // The run fails, and the block goes with this call.
    if (!capture)
      lanes.waitForAll();
    else
      disc_ral_error_destroy(catchErrors([&] { lanes.waitForMark(); }));
    throw;
  }
}

void CudaStream::deallocate(const void *allocated, Ref<Block> block) {
  bool mustWait = !block && mayBeInUse(DISC_RAL_MEMORY_HOST);
  if (block)
    keepUntilDone(registrations.empty() ? std::move(block) : block);
  for (size_t index = registrations.size(); index-- > 0;)
    if (registrations[index].allocated == allocated)
      unregisterAt(index);
  if (mustWait || (held.isOverLimit() && !capture))
    wait();
}

void CudaStream::copy(const View &to, const View &from) {
  // An empty view's address says nothing, but the shapes must still agree.
  if (to.isEmpty() || from.isEmpty())
    return copyOnHost(to, from);
  bool toHost = !isOnDevice(to), fromHost = !isOnDevice(from);
  if (toHost && fromHost) {
    if (sharesHostMemory || device.mapsManagedMemory)
      wait();
    return copyOnHost(to, from);
  }
  if (!toHost && !fromHost)
    return enqueueCopy(to, from);
  refuseWaitInCapture();
  enqueueTransfer(to, from, toHost);
  // The driver only says that it "might" be done with pageable memory.
  checkWait(lanes.waitFor(lanes.getLatest()));
}

void CudaStream::fill(const View &to, const void *element) {
  if (to.isEmpty())
    return;
  if (isOnDevice(to))
    return enqueueFill(to, element);
  if (sharesHostMemory || device.mapsManagedMemory)
    wait();
  fillOnHost(to, element);
}
