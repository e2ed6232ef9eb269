//===- Reductions.cuh - Sums, softmax, norms and mat-vec --------*- C++ -*-===//

#include "Common.cuh"

#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>

using BlockSum = cub::BlockReduce<float, 256>;
using WarpSum = cub::WarpReduce<float>;

/// This thread's share of a range, which is read in aligned fours.
__device__ float sumRange(const float *x, int begin, int end, int thread,
                          int threads) {
  int first = min((begin + 3) & ~3, end), last = max(end & ~3, first);
  float sum = begin + thread < first ? x[begin + thread] : 0;
#pragma unroll 4
  for (int i = first + 4 * thread; i < last; i += 4 * threads) {
    auto four = load<4>(x + i);
    sum += (four[0] + four[1]) + (four[2] + four[3]);
  }
  return last + thread < end ? sum + x[last + thread] : sum;
}

KERNEL(256)
sumByWarps(const float *__restrict__ x, float *y, int length, int count) {
  __shared__ WarpSum::TempStorage storage[8];
  int warp = threadIdx.x / 32, row = blockIdx.x * 8 + warp,
      begin = row * length;
  if (begin >= count)
    return;
  float sum = WarpSum(storage[warp])
                  .Sum(sumRange(x, begin, min(begin + length, count),
                                threadIdx.x % 32, 32));
  if (threadIdx.x % 32 == 0)
    y[row] = sum;
}

KERNEL(256)
sumByBlocks(const float *__restrict__ x, float *y, int length, int count) {
  __shared__ BlockSum::TempStorage storage;
  int begin = blockIdx.x * length;
  float sum = BlockSum(storage).Sum(
      sumRange(x, begin, min(begin + length, count), threadIdx.x, 256));
  if (threadIdx.x == 0)
    y[blockIdx.x] = sum;
}

/// Each row of blocks writes one row of `y`. `factors`, if there are any, scale
/// the rows of `x`.
template <int Width, typename T, typename Out>
__device__ void sumColumns(const T *x, const T *factors, Out *y, int rows,
                           int columns) {
  __shared__ float parts[Width][8][32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  int column = (blockIdx.x * 32 + lane) * Width;
  float sums[Width] = {};
#pragma unroll 4
  for (int row = blockIdx.y * 8 + warp; row < rows && column < columns;
       row += gridDim.y * 8) {
    auto values = load<Width>(x + row * columns + column);
    float factor = factors ? float(factors[row]) : 1;
    for (int i = 0; i < Width; ++i)
      sums[i] += factor * float(values[i]);
  }
  for (int i = 0; i < Width; ++i)
    parts[i][warp][lane] = sums[i];
  __syncthreads();
  if (warp || column >= columns)
    return;
  constexpr int each = Width < 4 ? Width : 4;
  for (int i = 0; i < Width; i += each) {
    Pack<Out, each> totals;
    for (int j = 0; j < each; ++j) {
      for (int other = 1; other < 8; ++other)
        sums[i + j] += parts[i + j][other][lane];
      totals[j] = sums[i + j];
    }
    store(y + blockIdx.y * columns + column + i, totals);
  }
}

#define SUM_COLUMNS(name, Width, T, Out)                                       \
  KERNEL(256)                                                                  \
  name(const T *__restrict__ x, const T *__restrict__ factors, Out *y,         \
       int rows, int columns) {                                                \
    sumColumns<Width>(x, factors, y, rows, columns);                           \
  }
SUM_COLUMNS(sumColumns_f32_1, 1, f32, f32)
SUM_COLUMNS(sumColumns_f32_4, 4, f32, f32)
SUM_COLUMNS(sumColumns_f16_8, 8, f16, f32)
SUM_COLUMNS(finishColumns_f32, 1, f32, f32)
SUM_COLUMNS(finishColumns_f16, 1, f32, f16)

/// A block takes eight rows, so that it reads `x` once for all of them.
template <int Width, typename T>
__device__ void dotRows(const T *w, const T *x, T *y, int rows, int columns) {
  __shared__ BlockSum::TempStorage storage[8];
  int top = blockIdx.x * 8;
  float sums[8] = {};
  for (int column = threadIdx.x * Width; column < columns;
       column += 256 * Width) {
    auto factors = load<Width>(x + column);
#pragma unroll
    for (int row = 0; row < 8; ++row) {
      auto weights =
          load<Width>(w + min(top + row, rows - 1) * columns + column);
      for (int i = 0; i < Width; ++i)
        sums[row] += float(factors[i]) * float(weights[i]);
    }
  }
#pragma unroll
  for (int row = 0; row < 8; ++row) {
    float sum = BlockSum(storage[row]).Sum(sums[row]);
    if (threadIdx.x == 0 && top + row < rows)
      y[top + row] = sum;
  }
}

/// Gives every thread of a block of any size the result.
template <typename Combine>
__device__ float reduceAll(float value, Combine combine) {
  __shared__ float parts[32];
  for (int distance = 16; distance; distance /= 2)
    value = combine(value, __shfl_xor_sync(~0u, value, distance));
  if (blockDim.x == 32)
    return value;
  __syncthreads();
  if (threadIdx.x % 32 == 0)
    parts[threadIdx.x / 32] = value;
  __syncthreads();
  value = parts[0];
  for (int warp = 1; warp < blockDim.x / 32; ++warp)
    value = combine(value, parts[warp]);
  return value;
}

/// A thread's part of a row that a block holds in registers.
template <int Width, int Items>
struct Row {
  static __device__ int columnOf(int item) {
    return (item / Width * blockDim.x + threadIdx.x) * Width;
  }

  /// Items that the row lacks, and all if `x` is null, are `absent`.
  template <typename T>
  __device__ Row(const T *x, int columns, float absent) {
#pragma unroll
    for (int item = 0; item < Items; item += Width) {
      bool exists = x && columnOf(item) < columns;
      auto pack = exists ? load<Width>(x + columnOf(item)) : Pack<T, Width>();
      for (int i = 0; i < Width; ++i)
        items[item + i] = exists ? float(pack[i]) : absent;
    }
  }

  template <typename Get>
  static __device__ float sum(Get get) {
    float total = 0;
#pragma unroll
    for (int item = 0; item < Items; ++item)
      total += get(item);
    return reduceAll(total, [](float a, float b) { return a + b; });
  }

  template <typename T, typename Get>
  static __device__ void write(T *y, int columns, Get get) {
#pragma unroll
    for (int item = 0; item < Items; item += Width) {
      Pack<T, Width> pack;
      for (int i = 0; i < Width; ++i)
        pack[i] = get(item + i);
      if (columnOf(item) < columns)
        store(y + columnOf(item), pack);
    }
  }

  float items[Items];
};

template <typename Row, typename T>
__device__ void softmax(const T *x, T *y, int columns) {
  Row row(x + blockIdx.x * columns, columns, -INFINITY);
  float peak = -INFINITY;
  for (float item : row.items)
    peak = fmaxf(peak, item);
  peak = reduceAll(peak, [](float a, float b) { return fmaxf(a, b); });
  float scale = 1 / Row::sum([&](int i) {
                  return row.items[i] = __expf(row.items[i] - peak);
                });
  Row::write(y + blockIdx.x * columns, columns,
             [&](int i) { return row.items[i] * scale; });
}

/// A layer norm, or an RMS norm if there is no bias.
template <typename Row, typename T>
__device__ void normalize(const T *x, const T *weights, const T *bias, T *y,
                          int rows, int columns) {
  Row factors(weights, columns, 0), offsets(bias, columns, 0);
  for (int index = blockIdx.x; index < rows; index += gridDim.x) {
    Row row(x + index * columns, columns, 0);
    float mean =
        bias ? Row::sum([&](int i) { return row.items[i]; }) / columns : 0;
    float squares = Row::sum([&](int i) {
      row.items[i] -= Row::columnOf(i) < columns ? mean : 0;
      return row.items[i] * row.items[i];
    });
    float scale = rsqrtf(squares / columns + 1e-5f);
    Row::write(y + index * columns, columns, [&](int i) {
      return row.items[i] * scale * factors.items[i] + offsets.items[i];
    });
  }
}

#define SOFTMAX(T, Width, Items)                                               \
  KERNEL(1024)                                                                 \
  softmax_##T##_##Width##_##Items(const T *__restrict__ x, T *y,               \
                                  int columns) {                               \
    softmax<Row<Width, Items>>(x, y, columns);                                 \
  }
#define ROWS(T, Width)                                                         \
  SOFTMAX(T, Width, 8)                                                         \
  KERNEL(1024)                                                                 \
  norm_##T##_##Width##_8(const T *__restrict__ x, const T *weights,            \
                         const T *bias, T *y, int rows, int columns) {         \
    normalize<Row<Width, 8>>(x, weights, bias, y, rows, columns);              \
  }                                                                            \
  KERNEL(256)                                                                  \
  dotRows_##T##_##Width(const T *__restrict__ w, const T *__restrict__ x,      \
                        T *y, int rows, int columns) {                         \
    dotRows<Width>(w, x, y, rows, columns);                                    \
  }
ROWS(f32, 1)
ROWS(f32, 4)
ROWS(f16, 8)
SOFTMAX(f32, 4, 32)
