//===- Streams.cpp - Streams, copies and fills ----------------------------===//
//
// A stream does nothing until it is awaited, not even read pageable memory, so
// a missing wait shows as a wrong result.
//
//===----------------------------------------------------------------------===//

#include "State.h"

#include <climits>
#include <cstring>

using namespace standin;

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return serve(__func__, Needs::Context, [&] {
    if (flags != CU_STREAM_DEFAULT && flags != CU_STREAM_NON_BLOCKING)
      violate(CUDA_ERROR_INVALID_VALUE, "unknown flags");
    *stream =
        &getState().streams.emplace_back(CUstream_st{getCurrentContext()});
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return serve(__func__, Needs::ContextToRelease, [&] {
    auto found = findHandle(getState().streams, stream, "stream");
    checkNotCapturing(stream, "destruction");
    if (!found->queue->operations.empty())
      violate(CUDA_ERROR_INVALID_VALUE,
              "the stream has work that nobody waited for");
    getState().streams.erase(found);
  });
}

CUstream standin::findStream(CUstream handle) {
  std::list<CUstream_st> &streams = getState().streams;
  if (handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
    return &*findHandle(streams, handle, "stream");
  static long numThreads = 0;
  thread_local long thisThread = ++numThreads;
  long thread = handle == CU_STREAM_LEGACY ? 0 : thisThread;
  for (CUstream_st &stream : streams)
    if (stream.isDefault && stream.thread == thread &&
        stream.context == getCurrentContext())
      return &stream;
  streams.emplace_back(CUstream_st{getCurrentContext()}).isDefault = true;
  streams.back().thread = thread;
  return &streams.back();
}

void standin::enqueue(CUstream stream, Operation operation) {
  stream = findStream(stream);
  for (Region *region : operation.regions)
    if (region->context != stream->context && !region->isPortable)
      violate(CUDA_ERROR_INVALID_VALUE, "the memory belongs to another device");
  if (stream->capture) {
    for (const Region *region : operation.regions)
      operation.identities.emplace_back(region->begin, region->serial);
    return stream->captured->operations.push_back(std::move(operation));
  }
  for (Region *region : operation.regions)
    if (region->pendingUses++ == 0)
      protect(*region);
  stream->queue->operations.push_back(std::move(operation));
}

void standin::runUpTo(const Mark &mark) {
  drain(mark, [&](const Operation &operation) {
    for (Region *region : operation.regions)
      unprotect(*region);
    if (!getCurrentContext()->fault)
      operation.run();
    for (Region *region : operation.regions) {
      --region->pendingUses;
      protect(*region);
    }
  });
}

static void await(CUstream stream) {
  checkNotCapturing(stream, "a wait");
  runUpTo(markEnd(stream->queue));
}

void standin::runUncapturedWork() {
  for (CUstream_st &stream : getState().streams)
    if (stream.context == getCurrentContext())
      runUpTo(markEnd(stream.queue));
}

// These release their queues: a wait that fails leaves nothing running.

CUresult cuStreamSynchronize(CUstream stream) {
  return serve(__func__, Needs::ContextToRelease, [&] {
    await(findStream(stream));
    if (CUresult fault = getCurrentContext()->fault)
      throw Refusal{fault};
  });
}

CUresult cuCtxSynchronize() {
  return serve(__func__, Needs::ContextToRelease, [&] {
    for (CUstream_st &stream : getState().streams)
      if (stream.context == getCurrentContext())
        await(&stream);
    if (CUresult fault = getCurrentContext()->fault)
      throw Refusal{fault};
  });
}

namespace {

/// `height` rows of `width` bytes.
struct Rows {
  /// Checks that they stay within one region, and returns it. Null stands for
  /// pageable memory.
  Region *locate() const {
    if (width == 0 || height == 0)
      violate(CUDA_ERROR_INVALID_VALUE, "the size is zero");
    if (pitch < width || (height > 1 && pitch > INT_MAX))
      violate(CUDA_ERROR_INVALID_VALUE, "pitch ", pitch,
              " does not suit width ", width);
    Region *region = findRegion(address);
    if (region != findRegion(address + (height - 1) * pitch + width - 1) ||
        (!region && !address))
      violate(CUDA_ERROR_INVALID_VALUE,
              "the range crosses the edge of an allocation");
    return region;
  }

  char *row(size_t index) const {
    return reinterpret_cast<char *>(uintptr_t(address + index * pitch));
  }

  CUdeviceptr address;
  size_t pitch, width, height;
};

} // namespace

static void enqueueCopy(CUstream stream, Rows to, Rows from) {
  Operation operation;
  for (const Rows &side : {to, from})
    if (Region *region = side.locate())
      operation.regions.push_back(region);
  if (operation.regions.size() != 2)
    checkNotCapturing(stream, "a copy of pageable memory");
  else
    getState().logDetails = join(" copies ", to.width * to.height, " bytes");
  operation.run = [=] {
    for (size_t index = 0; index < to.height; ++index)
      std::memmove(to.row(index), from.row(index), to.width);
  };
  enqueue(stream, std::move(operation));
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size,
                       CUstream stream) {
  return serve(__func__, Needs::Context, [&] {
    enqueueCopy(stream, {to, size, size, 1}, {from, size, size, 1});
  });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream) {
  return serve(__func__, Needs::Context, [&] {
    if (copy->srcMemoryType != CU_MEMORYTYPE_UNIFIED ||
        copy->dstMemoryType != CU_MEMORYTYPE_UNIFIED || copy->srcXInBytes ||
        copy->srcY || copy->dstXInBytes || copy->dstY)
      violate(CUDA_ERROR_NOT_SUPPORTED,
              "the stand-in takes only unified addresses without offsets");
    Rows to{copy->dstDevice, copy->dstPitch, copy->WidthInBytes, copy->Height};
    Rows from{copy->srcDevice, copy->srcPitch, copy->WidthInBytes,
              copy->Height};
    // cuda.h allows this refusal, so callers must cope with it.
    auto isOnDevice = [](const Region *region) {
      return region && !region->isOnHost();
    };
    if (isOnDevice(to.locate()) && isOnDevice(from.locate()) &&
        (to.pitch % 512 || from.pitch % 512))
      throw Refusal{CUDA_ERROR_INVALID_VALUE};
    enqueueCopy(stream, to, from);
  });
}

template <typename Word>
static CUresult fill(const char *function, CUdeviceptr address, size_t pitch,
                     Word word, size_t count, size_t height, CUstream stream) {
  return serve(function, Needs::Context, [&] {
    Rows to{address, pitch, count * sizeof(Word), height};
    if (address % sizeof(Word) || pitch % sizeof(Word))
      violate(CUDA_ERROR_INVALID_VALUE,
              "the address or the pitch is misaligned");
    Region *region = to.locate();
    if (!region)
      violate(CUDA_ERROR_INVALID_VALUE,
              "the memory is not visible to the device");
    getState().logDetails = join(" fills ", to.width * height, " bytes");
    auto run = [=] {
      for (size_t index = 0; index < height; ++index)
        std::fill_n(reinterpret_cast<Word *>(to.row(index)), count, word);
    };
    enqueue(stream, {{region}, run});
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char word, size_t count,
                         CUstream stream) {
  return fill(__func__, to, count, word, count, 1, stream);
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short word, size_t count,
                          CUstream stream) {
  return fill(__func__, to, 2 * count, word, count, 1, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned word, size_t count,
                          CUstream stream) {
  return fill(__func__, to, 4 * count, word, count, 1, stream);
}

CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char word,
                           size_t count, size_t height, CUstream stream) {
  return fill(__func__, to, pitch, word, count, height, stream);
}

CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short word,
                            size_t count, size_t height, CUstream stream) {
  return fill(__func__, to, pitch, word, count, height, stream);
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned word,
                            size_t count, size_t height, CUstream stream) {
  return fill(__func__, to, pitch, word, count, height, stream);
}
