//===- Products.cuh - Matmuls and convolutions ------------------*- C++ -*-===//
//
// A block of 256 threads computes 128 rows of the result. It copies the next
// 64 bytes of terms to shared memory while it multiplies the current ones.
//
//===----------------------------------------------------------------------===//

#include "Fragments.cuh"

template <typename T>
struct Matrix {
  __device__ bool isAligned() const { return columns * sizeof(T) % 16 == 0; }
  /// Returns a negative offset for an element that does not exist.
  __device__ int find(int row, int column) const {
    return row < rows && column < columns ? row * columns + column : -1;
  }

  const T *data;
  int rows, columns;
};

/// A square NHWC image, as a matrix with a row for each window.
template <typename T>
struct Windows {
  __device__ bool isAligned() const { return channels * sizeof(T) % 16 == 0; }
  __device__ int find(unsigned row, unsigned column) const {
    unsigned across = (side - 1) / stride + 1, tap = column / channels;
    unsigned y = row / across % across * stride + tap / taps - taps / 2;
    unsigned x = row % across * stride + tap % taps - taps / 2;
    if (row >= rows || tap >= taps * taps || y >= side || x >= side)
      return -1;
    return ((row / across / across * side + y) * side + x) * channels +
           column % channels;
  }

  const T *data;
  int rows, side, channels, taps, stride;
};

/// Its rows are padded, so that eight of them cover all the banks.
template <typename T, int Rows, int Columns>
struct alignas(16) Tile {
  static constexpr int width = 16 / sizeof(T), across = Columns / width;

  template <typename Source>
  __device__ void fetch(const Source &source, int top, int left) {
    if (!source.isAligned()) {
      for (int i = threadIdx.x; i < Rows * Columns; i += 256) {
        int offset = source.find(top + i / Columns, left + i % Columns);
        at[i / Columns][i % Columns] = offset < 0 ? T() : source.data[offset];
      }
      return;
    }
#pragma unroll
    for (int first = 0; first < Rows * across; first += 256) {
      int i = first + threadIdx.x;
      int row = i / (8 * across) * 8 + i % 8, column = i / 8 % across * width;
      int offset = source.find(top + row, left + column);
      copyAsync(&at[row][column], source.data + max(offset, 0), offset >= 0);
    }
  }

  T at[Rows][Columns + width];
};

/// Multiplies in f32. A thread has every 16th row and column.
template <int N, bool IsNk>
struct PlainCore {
  template <typename A, typename B>
  __device__ void add(const A &a, const B &b) {
    int x = threadIdx.x % 16, y = threadIdx.x / 16;
#pragma unroll 1
    for (int k = 0; k < 16; k += 4) {
      Pack<float, 4> right[N / 16];
      for (int j = 0; j < N / 16; ++j)
        if constexpr (IsNk)
          right[j] = load<4>(&b.at[x + 16 * j][k]);
        else
          for (int term = 0; term < 4; ++term)
            right[j][term] = b.at[k + term][x + 16 * j];
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        auto left = load<4>(&a.at[y + 16 * i][k]);
        for (int term = 0; term < 4; ++term)
          for (int j = 0; j < N / 16; ++j)
            sums[i][j] += left[term] * right[j][term];
      }
    }
  }

  __device__ void write(float *y, int top, int left, int m, int n) {
#pragma unroll
    for (int i = 0; i < 8; ++i)
      for (int j = 0; j < N / 16; ++j) {
        int row = top + threadIdx.x / 16 + 16 * i,
            column = left + threadIdx.x % 16 + 16 * j;
        if (row < m && column < n)
          y[row * n + column] = sums[i][j];
      }
  }

  float sums[8][N / 16] = {};
};

/// Multiplies on tensor cores. A warp has 32 rows and half of the columns.
template <typename T, typename Sum, int N, bool IsNk>
struct TensorCore {
  template <typename A, typename B>
  __device__ void add(const A &a, const B &b) {
    constexpr int width = 16 / sizeof(T);
#pragma unroll
    for (int k = 0; k < 4 * width; k += 2 * width) {
      uint4 left[2];
      for (int i = 0; i < 2; ++i)
        left[i] = loadMatrices<false>(
            &a.at[top + 16 * i + lane % 16][k + lane / 16 * width]);
#pragma unroll
      for (int j = 0; j < N / 16; j += 2) {
        int column = first + 8 * j + lane / 16 * 8;
        uint4 right = loadMatrices<!IsNk>(
            IsNk ? &b.at[column + lane % 8][k + lane / 8 % 2 * width]
                 : &b.at[k + lane % 16][column]);
        for (int i = 0; i < 2; ++i) {
          multiply(T(), sums[i][j], left[i], right.x, right.y);
          multiply(T(), sums[i][j + 1], left[i], right.z, right.w);
        }
      }
    }
  }

  template <typename Out>
  __device__ void write(Out *y, int blockTop, int left, int m, int n) {
#pragma unroll
    for (int i = 0; i < 4; ++i)
#pragma unroll
      for (int j = 0; j < N / 16; ++j) {
        int row = blockTop + top + 8 * i + lane / 4;
        int column = left + first + 8 * j + lane % 4 * 2;
        const Sum *pair = &sums[i / 2][j][i % 2 * 2];
        if (row < m && column < n && n % 2 == 0)
          store(y + row * n + column, Pack<Out, 2>{Out(pair[0]), Out(pair[1])});
        else
          for (int half = 0; half < 2; ++half)
            if (row < m && column + half < n)
              y[row * n + column + half] = Out(pair[half]);
      }
  }

  int lane = threadIdx.x % 32, top = threadIdx.x / 64 * 32,
      first = threadIdx.x / 32 % 2 * N / 2;
  Sum sums[2][N / 16][4] = {};
};

template <int N, bool IsNk, typename Core, typename Left, typename T,
          typename Out>
__device__ void product(Left a, const T *weights, Out *y, int n, int k) {
  constexpr int terms = 64 / sizeof(T);
  __shared__ Tile<T, 128, terms> lefts[2];
  __shared__ Tile<T, IsNk ? N : terms, IsNk ? terms : N> rights[2];
  int top = blockIdx.y * 128, left = blockIdx.x * N;
  Matrix<T> b{weights, IsNk ? n : k, IsNk ? k : n};
  Core core;
  for (int at = 0, stage = 0; at < k + terms; at += terms, stage ^= 1) {
    awaitCopies();
    if (at < k) {
      lefts[stage].fetch(a, top, at);
      rights[stage].fetch(b, IsNk ? left : at, IsNk ? at : left);
    }
    if (at)
      core.add(lefts[stage ^ 1], rights[stage ^ 1]);
  }
  core.write(y, top, left, a.rows, n);
}

#define MATMUL(name, IsNk, T, Out, ...)                                        \
  KERNEL(256)                                                                  \
  matmul_##name(const T *a, const T *b, Out *y, int m, int n, int k) {         \
    product<128, IsNk, __VA_ARGS__>(Matrix<T>{a, m, k}, b, y, n, k);           \
  }
MATMUL(nk_f32, true, f32, f32, PlainCore<128, true>)
MATMUL(kn_f32, false, f32, f32, PlainCore<128, false>)
MATMUL(nk_f16, true, f16, f16, TensorCore<f16, float, 128, true>)
MATMUL(kn_f16, false, f16, f16, TensorCore<f16, float, 128, false>)
MATMUL(nk_bf16, true, bf16, bf16, TensorCore<bf16, float, 128, true>)
MATMUL(nk_tf32, true, f32, f32, TensorCore<f32, float, 128, true>)
MATMUL(nk_i8, true, int8_t, int, TensorCore<int8_t, int, 128, true>)

#define CONVOLVE(T, ...)                                                       \
  KERNEL(256)                                                                  \
  convolve_##T(const T *x, const T *w, T *y, int pixels, int filters,          \
               int side, int channels, int taps, int stride) {                 \
    product<64, true, __VA_ARGS__>(                                            \
        Windows<T>{x, pixels, side, channels, taps, stride}, w, y, filters,    \
        taps * taps * channels);                                               \
  }
CONVOLVE(f32, PlainCore<64, true>)
CONVOLVE(f16, TensorCore<f16, float, 64, true>)
