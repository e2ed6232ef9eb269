//===- PlainKernels.cu - What NVIDIA's libraries do not compute -----------===//
//
// One thread computes one result, for any size and alignment.
//
//===----------------------------------------------------------------------===//

#include "PlainKernels.h"

#include <cmath>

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

static __device__ float rectify(float value) {
  // A NaN passes.
  return value <= 0 ? 0 : value;
}

static __device__ void store(const Epilogue &epilogue, float sum,
                             int64_t channel, int64_t offset) {
  if (epilogue.bias)
    sum += epilogue.bias[channel];
  if (epilogue.addend)
    sum += epilogue.addend[offset];
  epilogue.output[offset] = epilogue.hasRelu ? rectify(sum) : sum;
}

/// The output holds the sums.
extern "C" __global__ void finish(Epilogue job) {
  forEach(job.count, [&](int64_t item) {
    store(job, job.output[item], item % job.channels, item);
  });
}

/// The same, on four channels at once. Everything is aligned to them.
extern "C" __global__ void finishFours(Epilogue job) {
  forEach(job.count / 4, [&](int64_t item) {
    float4 &result = reinterpret_cast<float4 *>(job.output)[item];
    float4 sum = result;
    auto add = [&](const float *terms, int64_t index) {
      if (!terms)
        return;
      float4 term = reinterpret_cast<const float4 *>(terms)[index];
      sum = {sum.x + term.x, sum.y + term.y, sum.z + term.z, sum.w + term.w};
    };
    add(job.bias, item % (job.channels / 4));
    add(job.addend, item);
    if (job.hasRelu)
      sum = {rectify(sum.x), rectify(sum.y), rectify(sum.z), rectify(sum.w)};
    result = sum;
  });
}

extern "C" __global__ void multiply(Multiply job) {
  forEach(job.epilogue.count, [&](int64_t item) {
    int64_t column = peel(item, job.epilogue.channels);
    int64_t row = peel(item, job.rows), batch = item;
    const Matrices &a = job.left, &b = job.right;
    const float *left = a.data + batch * a.batchStride + row * a.rowStride;
    const float *right =
        b.data + batch * b.batchStride + column * b.columnStride;
    float sum = 0;
#pragma unroll 1
    for (int64_t k = 0; k < job.depth; ++k)
      sum += left[k * a.columnStride] * right[k * b.rowStride];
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
  forEach(job.epilogue.count, [&](int64_t offset) {
    int64_t image = offset, channel = peel(image, job.epilogue.channels);
    int64_t column = peel(image, w.outputSize), row = peel(image, h.outputSize);
    float result = job.takesMaximum ? -INFINITY : 0;
    for (int64_t tap = 0; tap < h.taps * w.taps; ++tap) {
      int64_t y = locate(h, row, tap / w.taps);
      int64_t x = locate(w, column, tap % w.taps);
      if (y < 0 || x < 0)
        continue;
      const float *pixel =
          job.input +
          ((image * h.inputSize + y) * w.inputSize + x) * job.inputChannels;
      if (job.weights) {
        const float *filter =
            job.weights + (channel * h.taps * w.taps + tap) * job.inputChannels;
#pragma unroll 1
        for (int64_t i = 0; i < job.inputChannels; ++i)
          result += pixel[i] * filter[i];
      } else if (float value = pixel[channel]; !job.takesMaximum) {
        result += value;
      } else if (value > result || isnan(value)) {
        result = value;
      }
    }
    store(job.epilogue, result, channel, offset);
  });
}
