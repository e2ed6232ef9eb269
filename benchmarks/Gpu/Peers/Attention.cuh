//===- Attention.cuh - Attention with an online softmax ---------*- C++ -*-===//
//
// A block takes 64 queries of one head, whose depth is 64. It streams the keys
// and the values through shared memory.
//
//===----------------------------------------------------------------------===//

#include "Fragments.cuh"

/// 64 positions of a head.
template <typename T>
struct alignas(16) Positions {
  static constexpr int width = 16 / sizeof(T);

  __device__ void fetch(const T *head, int first, int length) {
    for (int i = threadIdx.x * width; i < 64 * 64; i += blockDim.x * width) {
      bool exists = first + i / 64 < length;
      copyAsync(&at[i / 64][i % 64], head + (exists ? first * 64 + i : 0),
                exists);
    }
  }

  T at[64][64 + width];
};

/// A thread has one query, and takes eight keys at a time.
KERNEL(64)
attend_f32(const float *q, const float *k, const float *v, float *y, int length,
           int group, int isCausal) {
  __shared__ Positions<float> keys, values;
  int top = blockIdx.x * 64, own = blockIdx.y * length * 64,
      shared = blockIdx.y / group * length * 64;
  int seen = isCausal ? min(top + int(threadIdx.x) + 1, length) : length;
  keys.fetch(q + own, top, length);
  awaitCopies();
  Pack<float, 4> query[16], sums[16] = {};
  for (int d = 0; d < 16; ++d)
    query[d] = load<4>(&keys.at[threadIdx.x][4 * d]);
  float peak = -INFINITY, total = 0;
  for (int first = 0; first < (isCausal ? min(top + 64, length) : length);
       first += 8) {
    if (first % 64 == 0) {
      __syncthreads();
      keys.fetch(k + shared, first, length);
      values.fetch(v + shared, first, length);
      awaitCopies();
    }
    float scores[8] = {}, before = peak;
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      for (int d = 0; d < 16; ++d) {
        auto key = load<4>(&keys.at[first % 64 + j][4 * d]);
        for (int i = 0; i < 4; ++i)
          scores[j] += query[d][i] * key[i];
      }
      scores[j] = first + j < seen ? scores[j] / 8 : -INFINITY;
      peak = fmaxf(peak, scores[j]);
    }
    float decay = __expf(before - peak);
    total *= decay;
    for (float &score : scores)
      total += score = __expf(score - peak);
#pragma unroll
    for (int d = 0; d < 16; ++d)
      for (int j = 0; j < 8; ++j) {
        auto value = load<4>(&values.at[first % 64 + j][4 * d]);
        for (int i = 0; i < 4; ++i)
          sums[d][i] =
              (j ? sums[d][i] : sums[d][i] * decay) + scores[j] * value[i];
      }
  }
  __syncthreads();
#pragma unroll
  for (int d = 0; d < 16; ++d) {
    for (float &sum : sums[d].items)
      sum *= 1 / total;
    store(&keys.at[threadIdx.x][4 * d], sums[d]);
  }
  __syncthreads();
  for (int i = threadIdx.x * 4; i < min(64, length - top) * 64; i += 256)
    store(y + own + top * 64 + i, load<4>(&keys.at[i / 64][i % 64]));
}

/// A warp has 16 queries, and a lane has parts of two that are 8 apart.
KERNEL(128)
attend_f16(const f16 *q, const f16 *k, const f16 *v, f16 *y, int length,
           int group, int isCausal) {
  __shared__ Positions<f16> keys, values;
  int top = blockIdx.x * 64, own = blockIdx.y * length * 64,
      shared = blockIdx.y / group * length * 64;
  int lane = threadIdx.x % 32, warpTop = threadIdx.x / 32 * 16,
      row = top + warpTop + lane / 4;
  keys.fetch(q + own, top, length);
  awaitCopies();
  uint4 queries[4];
  for (int d = 0; d < 4; ++d)
    queries[d] = loadMatrices<false>(
        &keys.at[warpTop + lane % 16][16 * d + lane / 16 * 8]);
  float sums[8][4] = {}, peaks[2] = {-INFINITY, -INFINITY}, totals[2] = {};
  for (int first = 0; first < (isCausal ? top + 1 : length); first += 64) {
    __syncthreads();
    keys.fetch(k + shared, first, length);
    values.fetch(v + shared, first, length);
    awaitCopies();
    float scores[8][4] = {};
#pragma unroll
    for (int j = 0; j < 8; j += 2)
      for (int d = 0; d < 4; ++d) {
        uint4 key =
            loadMatrices<false>(&keys.at[8 * j + lane / 16 * 8 + lane % 8]
                                        [16 * d + lane / 8 % 2 * 8]);
        multiply(f16(), scores[j], queries[d], key.x, key.y);
        multiply(f16(), scores[j + 1], queries[d], key.z, key.w);
      }
    unsigned weights[8][2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      int seen = isCausal ? min(row + 8 * half + 1, length) : length;
      float peak = peaks[half];
      for (int j = 0; j < 16; ++j) {
        float &score = scores[j / 2][2 * half + j % 2];
        score = first + j / 2 * 8 + lane % 4 * 2 + j % 2 < seen ? score / 8
                                                                : -INFINITY;
        peak = fmaxf(peak, score);
      }
      for (int distance = 1; distance < 4; distance *= 2)
        peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, distance));
      float decay = __expf(peaks[half] - peak);
      peaks[half] = peak;
      totals[half] *= decay;
      for (int j = 0; j < 8; ++j) {
        float a = __expf(scores[j][2 * half] - peak),
              b = __expf(scores[j][2 * half + 1] - peak);
        totals[half] += a + b;
        weights[j][half] = __half_as_ushort(a) | unsigned(__half_as_ushort(b))
                                                     << 16;
        sums[j][2 * half] *= decay;
        sums[j][2 * half + 1] *= decay;
      }
    }
#pragma unroll
    for (int j = 0; j < 8; j += 2)
      for (int d = 0; d < 8; d += 2) {
        uint4 left = {weights[j][0], weights[j][1], weights[j + 1][0],
                      weights[j + 1][1]};
        uint4 value = loadMatrices<true>(
            &values.at[8 * j + lane % 16][8 * d + lane / 16 * 8]);
        multiply(f16(), sums[d], left, value.x, value.y);
        multiply(f16(), sums[d + 1], left, value.z, value.w);
      }
  }
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    for (int distance = 1; distance < 4; distance *= 2)
      totals[half] += __shfl_xor_sync(~0u, totals[half], distance);
    float scale = 1 / totals[half];
    for (int d = 0; d < 8; ++d)
      if (row + 8 * half < length)
        store(y + own + (row + 8 * half) * 64 + 8 * d + lane % 4 * 2,
              Pack<f16, 2>{sums[d][2 * half] * scale,
                           sums[d][2 * half + 1] * scale});
  }
}
