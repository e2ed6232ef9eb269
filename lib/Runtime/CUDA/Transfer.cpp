//===- Transfer.cpp - Strided copies and fills on a GPU -------------------===//
//
// Each takes a constant number of driver calls. What the driver has no single
// call for goes to a kernel of our own.
//
//===----------------------------------------------------------------------===//

#include "CUDA/CudaStream.h"
#include "CUDA/StridedKernel.h"

#include <cstring>

using namespace disc_ral::runtime;

/// Whether the driver's 2-D calls can step through `plan`.
static bool isPitched(const CudaDevice &device, const CopyPlan &plan) {
  auto suits = [&](int64_t pitch) {
    return pitch >= plan.runBytes && pitch <= device.maxPitch;
  };
  return plan.numAxes == 1 && suits(plan.axes[0].toStride) &&
         suits(plan.axes[0].fromStride);
}

static void copyRun(const Driver &driver, const CopyPlan &plan,
                    CUstream stream) {
  driver.check(driver.cuMemcpyAsync(toDevicePointer(plan.to),
                                    toDevicePointer(plan.from), plan.runBytes,
                                    stream),
               "copy memory");
}

/// Returns false if the driver refuses a pitch that it did not choose.
static bool copyRows(const Driver &driver, const CopyPlan &plan,
                     CUstream stream) {
  CUDA_MEMCPY2D copy;
  std::memset(&copy, 0, sizeof(copy));
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  copy.srcDevice = toDevicePointer(plan.from);
  copy.srcPitch = plan.axes[0].fromStride;
  copy.dstDevice = toDevicePointer(plan.to);
  copy.dstPitch = plan.axes[0].toStride;
  copy.WidthInBytes = plan.runBytes;
  copy.Height = plan.axes[0].size;
  CUresult result = driver.cuMemcpy2DAsync(&copy, stream);
  if (result == CUDA_ERROR_INVALID_VALUE)
    return false;
  driver.check(result, "copy memory");
  return true;
}

void CudaStream::enqueueCopy(const View &to, const View &from) {
  CopyPlan plan(to, from);
  if (plan.numAxes)
    copyByKernel(*this, plan);
  else
    copyRun(driver, plan, lanes.forWork());
}

void CudaStream::enqueueTransfer(const View &to, const View &from,
                                 bool toHost) {
  CopyPlan plan(to, from);
  if (plan.runBytes == 0)
    return;
  // The driver refuses a range that is only partly registered.
  if (!crossesPin((toHost ? to : from).range())) {
    if (plan.numAxes == 0)
      return copyRun(driver, plan, lanes.forWork());
    if (isPitched(device, plan) && copyRows(driver, plan, lanes.forWork()))
      return;
  }
  transferDensely(to, from, toHost);
}

/// The elements cross in one run. A side that has them otherwise gets a buffer.
void CudaStream::transferDensely(const View &to, const View &from,
                                 bool toHost) {
  const View &host = toHost ? to : from, &gpu = toHost ? from : to;
  std::vector<int64_t> strides(to.rank);
  size_t bytes =
      computeDenseStrides(to.rank, to.sizes, strides.data()) * to.elementBytes;
  auto denseAt = [&](char *data) {
    return View{data, to.elementBytes, to.rank, to.sizes, strides.data()};
  };
  auto isDense = [&](const View &view) {
    return CopyPlan(denseAt(view.data), view).numAxes == 0;
  };
  auto waitForLane = [&] {
    lanes.forWork();
    checkWait(lanes.waitFor(lanes.getLatest()));
  };

  Ref<Block> onHost, onGpu;
  if (!isDense(host) || crossesPin(host.range()))
    onHost = allocate(DISC_RAL_MEMORY_HOST, bytes, 0);
  if (!isDense(gpu))
    onGpu = allocate(DISC_RAL_MEMORY_DEVICE, bytes, 0);
  View hostRun = denseAt(onHost ? onHost->data : host.data);
  View gpuRun = denseAt(onGpu ? onGpu->data : gpu.data);
  try {
    if (onHost && !toHost) {
      // Queued work may be writing the source.
      waitForLane();
      copyOnHost(hostRun, host);
    }
    if (onGpu && toHost)
      enqueueCopy(gpuRun, gpu);
    copyRun(driver,
            toHost ? CopyPlan(hostRun, gpuRun) : CopyPlan(gpuRun, hostRun),
            lanes.forWork());
    if (onGpu && !toHost)
      enqueueCopy(gpu, gpuRun);
    waitForLane();
  } catch (...) {
    // The buffers go with this call.
    lanes.waitForAll();
    throw;
  }
  if (onHost && toHost)
    copyOnHost(host, hostRun);
}

/// Repeats the `Word` at `element`, by one of the driver's two calls for it.
template <typename Word, typename SetRun, typename SetRows>
static CUresult setWords(SetRun setRun, SetRows setRows, const CopyPlan &plan,
                         const char *element, CUstream stream) {
  Word word;
  std::memcpy(&word, element, sizeof(word));
  CUdeviceptr to = toDevicePointer(plan.to);
  size_t count = plan.runBytes / sizeof(word);
  return plan.numAxes ? setRows(to, plan.axes[0].toStride, word, count,
                                plan.axes[0].size, stream)
                      : setRun(to, word, count, stream);
}

void CudaStream::enqueueFill(const View &to, const void *element) {
  CopyPlan plan(to, to);
  const auto *bytes = static_cast<const char *>(element);
  int64_t size = to.elementBytes;
  uintptr_t alignments = reinterpret_cast<uintptr_t>(to.data) | size | 4;
  int64_t word = alignments & -alignments;
  if (std::memcmp(bytes, bytes + word, size - word) != 0 ||
      (plan.numAxes && !isPitched(device, plan)))
    return fillByKernel(*this, plan, bytes, size);

  CUstream stream = lanes.forWork();
  driver.check(
      word == 4
          ? setWords<uint32_t>(driver.cuMemsetD32Async,
                               driver.cuMemsetD2D32Async, plan, bytes, stream)
      : word == 2
          ? setWords<uint16_t>(driver.cuMemsetD16Async,
                               driver.cuMemsetD2D16Async, plan, bytes, stream)
          : setWords<uint8_t>(driver.cuMemsetD8Async, driver.cuMemsetD2D8Async,
                              plan, bytes, stream),
      "fill memory");
}
