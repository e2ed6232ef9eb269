//===- Vectors.h - One register of the host's -------------------*- C++ -*-===//

#ifndef DISC_RAL_BENCHMARKS_KERNELS_HAND_VECTORS_H
#define DISC_RAL_BENCHMARKS_KERNELS_HAND_VECTORS_H

#include <cstdint>
#include <cstring>

#ifdef __AVX__
#include <immintrin.h>
#endif

namespace disc_ral::bench::hand {

#if defined(__AVX512F__)
constexpr int lanes = 16;
#elif defined(__AVX__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif

using Floats = float __attribute__((vector_size(4 * lanes)));
using Ints = int32_t __attribute__((vector_size(4 * lanes)));

inline Floats splat(float value) { return value - Floats{}; }
inline Ints splat(int32_t value) { return value - Ints{}; }

template <typename T>
auto load(const T *from) {
  decltype(splat(*from)) vector;
  std::memcpy(&vector, from, sizeof(vector));
  return vector;
}

template <typename T, typename Vector>
void store(T *to, Vector vector) {
  std::memcpy(to, &vector, sizeof(vector));
}

/// The first `count` lanes, which may be none or more than all.
template <typename T>
auto load(const T *from, int64_t count, T other = 0) {
  if (count >= lanes)
    return load(from);
  auto vector = splat(other);
  for (int lane = 0; lane < count; ++lane)
    vector[lane] = from[lane];
  return vector;
}

template <typename T, typename Vector>
void store(T *to, Vector vector, int64_t count) {
  if (count >= lanes)
    return store(to, vector);
  for (int lane = 0; lane < count; ++lane)
    to[lane] = vector[lane];
}

/// `get(lane)` in each lane.
template <typename Get>
auto generate(Get get) {
  decltype(splat(get(0))) vector;
#pragma GCC unroll 16
  for (int lane = 0; lane < lanes; ++lane)
    vector[lane] = get(lane);
  return vector;
}

inline Ints iota() {
  return generate([](int32_t lane) { return lane; });
}

template <typename Vector>
Vector min(Vector a, Vector b) {
  return a < b ? a : b;
}

template <typename Vector>
Vector max(Vector a, Vector b) {
  return a > b ? a : b;
}

inline float sum(Floats vector) {
#pragma GCC unroll 4
  for (int half = lanes / 2; half != 0; half /= 2)
    vector += generate([&](int lane) { return vector[lane ^ half]; });
  return vector[0];
}

inline bool any(Ints mask) {
#if defined(__AVX512F__)
  return _mm512_test_epi32_mask(__m512i(mask), __m512i(mask));
#elif defined(__AVX__)
  return _mm256_movemask_ps(__m256(mask));
#else
  return mask[0] | mask[1] | mask[2] | mask[3];
#endif
}

inline Floats sqrt(Floats x) {
  return generate([&](int lane) { return __builtin_sqrtf(x[lane]); });
}

/// For `x` up to zero.
inline Floats exp(Floats x) {
  x = max(x, splat(-87.0f));
  Floats shifted = x * 1.44269504f + 0x1.8p23f, n = shifted - 0x1.8p23f;
  Floats r = x - n * 0.693359375f + n * 2.12194440e-4f;
  Floats series = r * (1 / 720.0f) + 1 / 120.0f;
  series = ((series * r + 1 / 24.0f) * r + 1 / 6.0f) * r + 0.5f;
  series = (series * r + 1.0f) * r + 1.0f;
  return series * Floats((Ints(shifted) + 127) << 23);
}

} // namespace disc_ral::bench::hand

#endif // DISC_RAL_BENCHMARKS_KERNELS_HAND_VECTORS_H
