//===- Transfer.cpp - Strided copies and fills on a GPU -------------------===//

#include "CUDA/Transfer.h"

#include <cstring>

using namespace disc_ral::runtime;

/// Whether the driver's 2-D calls can step by `pitch` over rows of `width`.
static bool isValidPitch(const CudaDevice &device, int64_t pitch,
                         int64_t width) {
  return pitch >= width && pitch <= device.maxPitch;
}

void disc_ral::runtime::enqueueCopy(const CudaDevice &device, CUstream stream,
                                    const View &to, const View &from) {
  const Driver &driver = device.driver;
  CopyPlan plan(to, from);
  CopyPlan::Axis rows = plan.numAxes ? plan.axes[0] : CopyPlan::Axis{1, 0, 0};
  bool pitched = isValidPitch(device, rows.toStride, plan.runBytes) &&
                 isValidPitch(device, rows.fromStride, plan.runBytes);

  plan.forEach(1, [&](char *target, const char *source) {
    if (pitched) {
      CUDA_MEMCPY2D copy;
      std::memset(&copy, 0, sizeof(copy));
      copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
      copy.srcDevice = toDevicePointer(source);
      copy.srcPitch = rows.fromStride;
      copy.dstDevice = toDevicePointer(target);
      copy.dstPitch = rows.toStride;
      copy.WidthInBytes = plan.runBytes;
      copy.Height = rows.size;
      // Within a device, the driver may refuse a pitch that it did not choose.
      CUresult result = driver.cuMemcpy2DAsync(&copy, stream);
      if (result != CUDA_ERROR_INVALID_VALUE)
        return driver.check(result, "copy memory");
      pitched = false;
    }
    for (int64_t row = 0; row < rows.size; ++row)
      driver.check(
          driver.cuMemcpyAsync(toDevicePointer(target + row * rows.toStride),
                               toDevicePointer(source + row * rows.fromStride),
                               plan.runBytes, stream),
          "copy memory");
  });
}

namespace {

/// Sets words of the one, two or four bytes that the driver can set.
struct WordSetter {
  template <typename T>
  static T load(const char *word) {
    T value;
    std::memcpy(&value, word, sizeof(T));
    return value;
  }

  CUresult setRun(CUdeviceptr to, const char *word, size_t count) const {
    const Driver &driver = device.driver;
    if (wordBytes == 4)
      return driver.cuMemsetD32Async(to, load<uint32_t>(word), count, stream);
    if (wordBytes == 2)
      return driver.cuMemsetD16Async(to, load<uint16_t>(word), count, stream);
    return driver.cuMemsetD8Async(to, load<uint8_t>(word), count, stream);
  }

  CUresult setPitched(CUdeviceptr to, size_t pitch, const char *word,
                      size_t count, size_t rows) const {
    const Driver &driver = device.driver;
    if (wordBytes == 4)
      return driver.cuMemsetD2D32Async(to, pitch, load<uint32_t>(word), count,
                                       rows, stream);
    if (wordBytes == 2)
      return driver.cuMemsetD2D16Async(to, pitch, load<uint16_t>(word), count,
                                       rows, stream);
    return driver.cuMemsetD2D8Async(to, pitch, load<uint8_t>(word), count, rows,
                                    stream);
  }

  /// `count` words in each of `rows`.
  void set(char *to, const char *word, int64_t count,
           const CopyPlan::Axis &rows) const {
    if (rows.size > 1 && isValidPitch(device, rows.toStride, count * wordBytes))
      return device.driver.check(setPitched(toDevicePointer(to), rows.toStride,
                                            word, count, rows.size),
                                 "fill memory");
    for (int64_t row = 0; row < rows.size; ++row)
      device.driver.check(
          setRun(toDevicePointer(to + row * rows.toStride), word, count),
          "fill memory");
  }

  const CudaDevice &device;
  CUstream stream;
  int64_t wordBytes;
};

} // namespace

void disc_ral::runtime::enqueueFill(const CudaDevice &device, CUstream stream,
                                    const View &to, const void *element) {
  CopyPlan plan(to, to);
  if (plan.runBytes == 0)
    return;
  const auto *bytes = static_cast<const char *>(element);
  int64_t size = to.elementBytes;
  uintptr_t alignments = reinterpret_cast<uintptr_t>(to.data) | size | 4;
  int64_t word = alignments & -alignments;
  WordSetter setter{device, stream, word};
  CopyPlan::Axis rows = plan.numAxes ? plan.axes[0] : CopyPlan::Axis{1, 0, 0};

  if (std::memcmp(bytes, bytes + word, size - word) == 0)
    return plan.forEach(1, [&](char *start, const char *) {
      setter.set(start, bytes, plan.runBytes / word, rows);
    });

  // An element of several different words is set one word at a time, each as a
  // column: down a run's elements or, if it has only one, down the rows.
  bool single = plan.runBytes == size;
  CopyPlan::Axis column =
      single ? rows : CopyPlan::Axis{plan.runBytes / size, size, size};
  plan.forEach(single ? 1 : 0, [&](char *start, const char *) {
    for (int64_t offset = 0; offset < size; offset += word)
      setter.set(start + offset, bytes + offset, 1, column);
  });
}
