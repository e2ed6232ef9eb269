//===- PlainKernels.cu - What NVIDIA's libraries do not compute -----------===//
//
// One thread computes one result, for any size and alignment.
//
//===----------------------------------------------------------------------===//

#include "PlainKernels.h"

#include <cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

using namespace disc_ral::vendor::plain;

template <typename Body>
static __device__ void forEach(int64_t count, Body body) {
  for (int64_t item = blockIdx.x * blockDim.x + threadIdx.x; item < count;
       item += gridDim.x * blockDim.x)
    body(item);
}

/// Takes the innermost index, which runs to `size`, off `item`.
static __device__ int64_t peel(int64_t &item, int64_t size) {
  int64_t index = item % size;
  item /= size;
  return index;
}

/// Calls `body` with a value of the type that `element` names.
template <typename Body>
static __device__ auto withType(Element element, Body body) {
  return element == Element::F32   ? body(float())
         : element == Element::F16 ? body(__half())
                                   : body(__nv_bfloat16());
}

static __device__ float load(Element element, const void *data, int64_t index) {
  return withType(element, [&](auto type) {
    return float(static_cast<const decltype(type) *>(data)[index]);
  });
}

/// Adjacent elements, which one instruction moves.
template <typename T, int Width>
struct alignas(Width * sizeof(T)) Pack {
  T elements[Width];
};

/// Adds the pack number `index` of `terms`, unless that is null.
template <typename T, int Width>
static __device__ void add(float (&sums)[Width], const void *terms,
                           int64_t index) {
  if (!terms)
    return;
  Pack<T, Width> pack = static_cast<const Pack<T, Width> *>(terms)[index];
  for (int i = 0; i < Width; ++i)
    sums[i] += float(pack.elements[i]);
}

/// `channel` and `offset` count packs.
template <typename T, int Width>
static __device__ void storePack(const Epilogue &epilogue, float (&sums)[Width],
                                 int64_t channel, int64_t offset) {
  add<T>(sums, epilogue.bias, channel);
  add<T>(sums, epilogue.addend, offset);
  Pack<T, Width> pack;
  // A NaN passes the ReLU.
  for (int i = 0; i < Width; ++i)
    pack.elements[i] = T(epilogue.hasRelu && sums[i] <= 0 ? 0 : sums[i]);
  static_cast<Pack<T, Width> *>(epilogue.output)[offset] = pack;
}

static __device__ void store(const Epilogue &epilogue, float sum,
                             int64_t channel, int64_t offset) {
  float sums[] = {sum};
  withType(epilogue.element, [&](auto type) {
    storePack<decltype(type)>(epilogue, sums, channel, offset);
  });
}

template <bool InPacks>
static __device__ void finishAll(const Finish &job) {
  const Epilogue &epilogue = job.epilogue;
  withType(epilogue.element, [&](auto type) {
    using T = decltype(type);
    constexpr int width = InPacks ? packBytes / sizeof(T) : 1;
    forEach(epilogue.count / width, [&](int64_t item) {
      float sums[width] = {};
      add<T>(sums, job.hasSums ? epilogue.output : nullptr, item);
      storePack<T>(epilogue, sums, item % (epilogue.channels / width), item);
    });
  });
}

extern "C" __global__ void finish(Finish job) { finishAll<false>(job); }

/// The channels make whole packs, and everything is aligned to them.
extern "C" __global__ void finishPacks(Finish job) { finishAll<true>(job); }

extern "C" __global__ void multiply(Multiply job) {
  forEach(job.epilogue.count, [&](int64_t item) {
    int64_t column = peel(item, job.epilogue.channels);
    int64_t row = peel(item, job.rows), batch = item;
    const Matrices &a = job.left, &b = job.right;
    int64_t left = batch * a.batchStride + row * a.rowStride;
    int64_t right = batch * b.batchStride + column * b.columnStride;
    float sum = 0;
#pragma unroll 1
    for (int64_t k = 0; k < job.depth; ++k)
      sum += load(job.factors, a.data, left + k * a.columnStride) *
             load(job.factors, b.data, right + k * b.rowStride);
    store(job.epilogue, sum, column,
          batch * job.batchStride + row * job.rowStride + column);
  });
}

/// Where a tap of a window lies in the input, or -1 if in the padding.
static __device__ int64_t locate(const Axis &axis, int64_t window,
                                 int64_t tap) {
  int64_t index = window * axis.stride + tap * axis.dilation - axis.padding;
  return index >= 0 && index < axis.inputSize ? index : -1;
}

extern "C" __global__ void slide(Slide job) {
  const Axis &h = job.height, &w = job.width;
  Element element = job.epilogue.element;
  forEach(job.epilogue.count, [&](int64_t offset) {
    int64_t image = offset, channel = peel(image, job.epilogue.channels);
    int64_t column = peel(image, w.outputSize), row = peel(image, h.outputSize);
    float result = job.takesMaximum ? -INFINITY : 0;
    for (int64_t tap = 0; tap < h.taps * w.taps; ++tap) {
      int64_t y = locate(h, row, tap / w.taps);
      int64_t x = locate(w, column, tap % w.taps);
      if (y < 0 || x < 0)
        continue;
      int64_t pixel =
          ((image * h.inputSize + y) * w.inputSize + x) * job.inputChannels;
      if (job.weights) {
        int64_t filter = (channel * h.taps * w.taps + tap) * job.inputChannels;
#pragma unroll 1
        for (int64_t i = 0; i < job.inputChannels; ++i)
          result += load(element, job.input, pixel + i) *
                    load(element, job.weights, filter + i);
      } else if (float value = load(element, job.input, pixel + channel);
                 !job.takesMaximum) {
        result += value;
      } else if (value > result || isnan(value)) {
        result = value;
      }
    }
    store(job.epilogue, result, channel, offset);
  });
}
