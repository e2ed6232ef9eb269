//===- Maps.cuh - Elementwise ops, transposes and lookups -------*- C++ -*-===//

#include "Common.cuh"

template <typename T>
__device__ void addRelu(const T *a, const T *b, T *y, int count) {
  constexpr int width = 16 / sizeof(T);
  auto apply = [](float a, float b) { return T(fmaxf(a + b, 0)); };
  int first = (blockIdx.x * 256 + threadIdx.x) * width;
  if (first + width > count) {
    for (int i = first; i < count; ++i)
      y[i] = apply(a[i], b[i]);
    return;
  }
  auto left = load<width>(a + first), right = load<width>(b + first);
  for (int i = 0; i < width; ++i)
    left[i] = apply(left[i], right[i]);
  store(y + first, left);
}

/// A thread keeps its part of the bias for eight rows.
template <int Width>
__device__ void addBias(const float *x, const float *bias, float *y, int rows,
                        int columns) {
  int column = (blockIdx.x * 128 + threadIdx.x) * Width;
  if (column >= columns)
    return;
  auto offsets = load<Width>(bias + column);
#pragma unroll
  for (int step = 0; step < 8; ++step) {
    int row = blockIdx.y * 8 + step;
    if (row >= rows)
      return;
    auto values = load<Width>(x + row * columns + column);
    for (int i = 0; i < Width; ++i)
      values[i] += offsets[i];
    store(y + row * columns + column, values);
  }
}

template <typename T>
__device__ void transpose(const T *x, T *y, int rows, int columns) {
  __shared__ T tile[32][32 + 4 / sizeof(T)];
  int lane = threadIdx.x % 32, start = blockIdx.z * rows * columns;
  int top = blockIdx.y * 32, left = blockIdx.x * 32;
#pragma unroll
  for (int step = 0, i = threadIdx.x / 32; step < 4; ++step, i += 8)
    if (top + i < rows && left + lane < columns)
      tile[i][lane] = x[start + (top + i) * columns + left + lane];
  __syncthreads();
#pragma unroll
  for (int step = 0, i = threadIdx.x / 32; step < 4; ++step, i += 8)
    if (left + i < columns && top + lane < rows)
      y[start + (left + i) * rows + top + lane] = tile[lane][i];
}

/// For three rows or three columns, which would leave a square tile nearly
/// empty.
KERNEL(256)
transposeThree(const float *__restrict__ x, float *y, int rows, int columns) {
  __shared__ float tile[3 * 256];
  int length = rows * columns / 3, start = blockIdx.y * rows * columns,
      first = blockIdx.x * 256;
  auto move = [&](bool isPlanar, auto access) {
#pragma unroll
    for (int step = 0; step < 3; ++step) {
      int i = isPlanar ? 3 * threadIdx.x + step : 256 * step + threadIdx.x;
      if (first + i / 3 < length)
        access(tile[i], start + (isPlanar ? step * length + first + threadIdx.x
                                          : 3 * first + i));
    }
  };
  move(rows == 3, [&](float &held, int at) { held = x[at]; });
  __syncthreads();
  move(rows != 3, [&](float &held, int at) { y[at] = held; });
}

#define MAPS(T)                                                                \
  KERNEL(256)                                                                  \
  addRelu_##T(const T *__restrict__ a, const T *__restrict__ b, T *y,          \
              int count) {                                                     \
    addRelu(a, b, y, count);                                                   \
  }                                                                            \
  KERNEL(256)                                                                  \
  transpose_##T(const T *__restrict__ x, T *y, int rows, int columns) {        \
    transpose(x, y, rows, columns);                                            \
  }
MAPS(f32)
MAPS(f16)

#define ADD_BIAS(Width)                                                        \
  KERNEL(128)                                                                  \
  addBias_##Width(const float *__restrict__ x, const float *__restrict__ bias, \
                  float *y, int rows, int columns) {                           \
    addBias<Width>(x, bias, y, rows, columns);                                 \
  }
ADD_BIAS(1)
ADD_BIAS(4)

/// Four divides `columns`.
KERNEL(256)
gatherRows(const float *__restrict__ table, const int64_t *__restrict__ ids,
           float *y, int count, int columns) {
  int first = (blockIdx.x * 256 + threadIdx.x) * 4;
  if (first < count * columns)
    store(y + first,
          load<4>(table + ids[first / columns] * columns + first % columns));
}
