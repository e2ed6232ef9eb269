//===- Regular.cpp - The regular kernels, vectorised by hand --------------===//

#include "Kernels/Hand/Hand.h"
#include "Kernels/Hand/Vectors.h"

#include <algorithm>
#include <cmath>

using namespace disc_ral::bench;
using namespace disc_ral::bench::hand;

void hand::saxpy(Workload &work, int64_t bx, int64_t) {
  const float *x = work.floats(0);
  float *y = work.floats(1), a = work.scalars[0];
  int64_t end = std::min<int64_t>(work.extents[0], bx * 256 + 256);
  int64_t i = bx * 256;
  for (; i + lanes <= end; i += lanes)
    store(y + i, a * load(x + i) + load(y + i));
  for (; i < end; ++i)
    y[i] += a * x[i];
}

/// Adds a 16 by `depth` times a `depth` by 16 matrix to `sums`, with eight
/// registers of sums at a time.
static void multiply(const float *a, int64_t aPitch, const float *b,
                     int64_t bPitch, int64_t depth, float (&sums)[16][16]) {
  constexpr int across = 16 / lanes, down = 8 / across;
  for (int top = 0; top < 16; top += down) {
    Floats own[down][across];
    std::memcpy(own, sums[top], sizeof(own));
    for (int64_t k = 0; k < depth; ++k)
      for (int row = 0; row < down; ++row)
        for (int64_t i = 0; i < across; ++i)
          own[row][i] +=
              a[(top + row) * aPitch + k] * load(b + k * bPitch + i * lanes);
    std::memcpy(sums[top], own, sizeof(own));
  }
}

/// Copies the part of a matrix that a tile covers, and zeros beyond its edges.
template <int Size>
static void loadTile(float (&tile)[Size][Size], const float *from, int64_t rows,
                     int64_t cols, int64_t top, int64_t left) {
  from += top * cols + left;
  if (top + Size <= rows && left + Size <= cols) {
    for (int row = 0; row < Size; ++row)
      std::memcpy(tile[row], from + row * cols, sizeof(tile[row]));
    return;
  }
  for (int row = 0; row < Size; ++row)
    for (int col = 0; col < Size; ++col)
      tile[row][col] =
          top + row < rows && left + col < cols ? from[row * cols + col] : 0;
}

static void storeTile(const float (&tile)[16][16], float *to, int64_t rows,
                      int64_t cols, int64_t top, int64_t left) {
  for (int64_t row = 0; row < 16 && top + row < rows; ++row)
    for (int64_t col = 0; col < 16; col += lanes)
      store(to + (top + row) * cols + left + col, load(&tile[row][col]),
            cols - left - col);
}

void hand::matmulTiled(Workload &work, int64_t bx, int64_t by) {
  int64_t rows = work.extents[0], cols = work.extents[1];
  int64_t depth = work.extents[2];
  alignas(64) float a[16][16], b[16][16], sums[16][16] = {};
  for (int64_t k = 0; k < depth; k += 16) {
    loadTile(a, work.floats(0), rows, depth, by * 16, k);
    loadTile(b, work.floats(1), depth, cols, k, bx * 16);
    multiply(a[0], 16, b[0], 16, 16, sums);
  }
  storeTile(sums, work.floats(2), rows, cols, by * 16, bx * 16);
}

void hand::matmulNaive(Workload &work, int64_t bx, int64_t by) {
  int64_t rows = work.extents[0], cols = work.extents[1];
  int64_t depth = work.extents[2];
  if (by * 16 + 16 > rows || bx * 16 + 16 > cols)
    return matmulTiled(work, bx, by);
  alignas(64) float sums[16][16] = {};
  multiply(work.floats(0) + by * 16 * depth, depth, work.floats(1) + bx * 16,
           cols, depth, sums);
  storeTile(sums, work.floats(2), rows, cols, by * 16, bx * 16);
}

void hand::transpose(Workload &work, int64_t bx, int64_t by) {
  int64_t rows = work.extents[0], cols = work.extents[1];
  alignas(64) float tile[32][32], turned[32][32];
  loadTile(tile, work.floats(0), rows, cols, by * 32, bx * 32);
  for (int top = 0; top < 32; top += lanes) {
    for (int left = 0; left < 32; left += lanes) {
      Floats square[lanes];
      for (int i = 0; i < lanes; ++i)
        square[i] = load(&tile[top + i][left]);
      // Swaps the corners of ever larger squares.
#pragma GCC unroll 4
      for (int size = 1; size < lanes; size *= 2) {
#pragma GCC unroll 16
        for (int i = 0; i < lanes; ++i) {
          if (i & size)
            continue;
          Floats a = square[i], b = square[i + size];
          square[i] =
              generate([&](int j) { return j & size ? b[j ^ size] : a[j]; });
          square[i + size] =
              generate([&](int j) { return j & size ? b[j] : a[j ^ size]; });
        }
      }
      for (int i = 0; i < lanes; ++i)
        store(&turned[left + i][top], square[i]);
    }
  }
  float *out = work.floats(1) + bx * 32 * rows + by * 32;
  for (int64_t row = 0; row < 32 && bx * 32 + row < cols; ++row)
    for (int64_t col = 0; col < 32; col += lanes)
      store(out + row * rows + col, load(&turned[row][col]),
            rows - by * 32 - col);
}

void hand::reduction(Workload &work, int64_t bx, int64_t) {
  const float *in = work.floats(0) + bx * 256;
  int64_t count = work.extents[0] - bx * 256;
  Floats partial[4] = {};
  for (int64_t i = 0; i < 256; i += int64_t{4} * lanes)
    for (int64_t j = 0; j < 4; ++j)
      partial[j] += load(in + i + j * lanes, count - i - j * lanes);
  work.floats(1)[bx] =
      sum((partial[0] + partial[1]) + (partial[2] + partial[3]));
}

void hand::softmax(Workload &work, int64_t bx, int64_t) {
  int64_t cols = work.extents[0];
  const float *in = work.floats(0) + bx * cols;
  float *out = work.floats(1) + bx * cols, largest = -INFINITY;
  Floats maxima = splat(largest), sums = {};
  for (int64_t i = 0; i < cols; i += lanes)
    maxima = max(maxima, load(in + i, cols - i, largest));
  for (int lane = 0; lane < lanes; ++lane)
    largest = std::max<float>(largest, maxima[lane]);
  for (int64_t i = 0; i < cols; i += lanes) {
    Floats power = exp(load(in + i, cols - i, -INFINITY) - largest);
    store(out + i, power, cols - i);
    sums += power;
  }
  float total = sum(sums);
  for (int64_t i = 0; i < cols; i += lanes)
    store(out + i, load(out + i, cols - i) / total, cols - i);
}

[[gnu::flatten]] void hand::stencil(Workload &work, int64_t bx, int64_t by) {
  int64_t rows = work.extents[0], cols = work.extents[1];
  float keep = work.scalars[0], spread = work.scalars[1];
  const float *in = work.floats(0);
  float *out = work.floats(1);
  int64_t bottom = std::min(rows - 1, by * 16 + 16);
  int64_t right = std::min(cols - 1, bx * 16 + 16);
  auto update = [&](int64_t left, int64_t width) {
    for (int64_t row = std::max<int64_t>(1, by * 16); row < bottom; ++row) {
      for (int64_t i = 0; i < width; i += lanes) {
        int64_t at = row * cols + left + i;
        auto get = [&](int64_t by) { return load(in + at + by, width - i); };
        Floats around = get(-cols) + get(cols) + get(-1) + get(1);
        store(out + at, keep * get(0) + spread * around, width - i);
      }
    }
  };
  // With a constant width, the tests of the edge go.
  int64_t left = std::max<int64_t>(1, bx * 16);
  if (right - left == 16)
    update(left, 16);
  else
    update(left, right - left);
}

/// Only the merge has a vector form, and atomics keep even that scalar.
void hand::histogram(Workload &work, int64_t bx, int64_t) {
  const auto *in = work.buffers[0].data<uint8_t>();
  int64_t n = work.extents[0], stride = int64_t(work.grid[0]) * 256;
  int32_t own[256] = {}, *bins = work.ints(1);
  for (int64_t first = bx * 256; first < n; first += stride)
    for (int64_t i = first, end = std::min(n, first + 256); i < end; ++i)
      ++own[in[i]];
  for (int bin = 0; bin < 256; ++bin)
    __atomic_fetch_add(bins + bin, own[bin], __ATOMIC_RELAXED);
}

void hand::nbody(Workload &work, int64_t bx, int64_t) {
  const float *bodies = work.floats(0);
  float *out = work.floats(1), softening = work.scalars[0];
  int64_t n = work.extents[0], end = std::min(n, bx * 256 + 256);
  for (int64_t first = bx * 256; first < end; first += lanes) {
    Floats own[3], pulled[3] = {};
    for (int axis = 0; axis < 3; ++axis)
      own[axis] = generate([&](int lane) {
        return bodies[std::min(first + lane, n - 1) * 4 + axis];
      });
    for (const float *other = bodies; other != bodies + n * 4; other += 4) {
      Floats dx = other[0] - own[0], dy = other[1] - own[1];
      Floats dz = other[2] - own[2];
      Floats inverse = 1 / sqrt(softening + dx * dx + dy * dy + dz * dz);
      Floats pull = other[3] * inverse * inverse * inverse;
      pulled[0] += dx * pull;
      pulled[1] += dy * pull;
      pulled[2] += dz * pull;
    }
    for (int lane = 0; lane < lanes && first + lane < end; ++lane)
      for (int axis = 0; axis < 3; ++axis)
        out[(first + lane) * 3 + axis] = pulled[axis][lane];
  }
}
