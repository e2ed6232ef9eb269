//===- Irregular.cpp - The irregular kernels, vectorised by hand ----------===//

#include "Kernels/Hand/Hand.h"
#include "Kernels/Hand/Vectors.h"

#include <algorithm>
#include <cmath>

using namespace disc_ral::bench;
using namespace disc_ral::bench::hand;

/// The lanes run along a row, where the matrix is contiguous.
void hand::spmv(Workload &work, int64_t bx, int64_t) {
  const int32_t *starts = work.ints(0), *columns = work.ints(1);
  const float *values = work.floats(2), *x = work.floats(3);
  float *y = work.floats(4);
  int64_t entries = work.buffers[1].size();
  int64_t end = std::min<int64_t>(work.extents[0], bx * 256 + 256);
  for (int64_t row = bx * 256; row < end; ++row) {
    Floats sums = {};
    int32_t i = starts[row], last = starts[row + 1];
    for (; i < last && i + lanes <= entries; i += lanes) {
      Floats factors = generate([&](int lane) { return x[columns[i + lane]]; });
      sums += iota() < last - i ? load(values + i) * factors : Floats{};
    }
    float total = sum(sums);
    for (; i < last; ++i)
      total += values[i] * x[columns[i]];
    y[row] = total;
  }
}

void hand::bitonic(Workload &work, int64_t bx, int64_t) {
  constexpr int count = 256 / lanes;
  int64_t first = bx * 256, left = work.extents[0] - first;
  Ints keys[count];
  for (int64_t i = 0; i < count; ++i)
    keys[i] =
        load(work.ints(0) + first + i * lanes, left - i * lanes, INT32_MAX);
#pragma GCC unroll 8
  for (int run = 2; run <= 256; run *= 2) {
    for (int distance = run / 2 / lanes; distance > 0; distance /= 2) {
      for (int pair = 0; pair < count / 2; ++pair) {
        int i = 2 * pair - (pair & (distance - 1));
        int turn = (i * lanes) & run ? distance : 0;
        Ints a = keys[i], b = keys[i + distance];
        keys[i + turn] = min(a, b);
        keys[i + distance - turn] = max(a, b);
      }
    }
    // The shorter distances stay in a register.
    for (int i = 0; i < count; ++i) {
      Ints own = keys[i], falls = ((iota() + i * lanes) & run) != 0;
#pragma GCC unroll 4
      for (int distance = lanes / 2; distance > 0; distance /= 2) {
        if (distance >= run)
          continue;
        Ints other = generate([&](int lane) { return own[lane ^ distance]; });
        Ints leads = (iota() & distance) == 0;
        own = leads != falls ? min(own, other) : max(own, other);
      }
      keys[i] = own;
    }
  }
  for (int64_t i = 0; i < count; ++i)
    store(work.ints(1) + first + i * lanes, keys[i], left - i * lanes);
}

void hand::scan(Workload &work, int64_t bx, int64_t) {
  int64_t first = bx * 256, left = work.extents[0] - first;
  // Zeros in front stand for the threads that add nothing.
  alignas(64) int32_t room[lanes + 256];
  int32_t *sums = room + lanes;
  store(room, Ints{});
  for (int64_t i = 0; i < 256; i += lanes)
    store(sums + i, load(work.ints(0) + first + i, left - i));
#pragma GCC unroll 8
  for (int distance = 1; distance < 256; distance *= 2)
    for (int i = 256 - lanes; i + lanes > distance; i -= lanes)
      store(sums + i, load(sums + i) + load(sums + i - distance));
  for (int64_t i = 0; i < 256; i += lanes)
    store(work.ints(1) + first + i, load(sums + i), left - i);
}

/// Keeps a product from being fused into a sum.
static Floats rounded(Floats product) {
#ifdef __x86_64__
  asm("" : "+x"(product));
#else
  asm("" : "+w"(product));
#endif
  return product;
}

void hand::mandelbrot(Workload &work, int64_t bx, int64_t by) {
  constexpr int across = 16 / lanes;
  int64_t rows = work.extents[0], cols = work.extents[1];
  auto place = [&](int axis, Ints at) {
    return work.scalars[axis] +
           rounded(work.scalars[2] * __builtin_convertvector(at, Floats));
  };
  for (int64_t row = by * 16; row < std::min(rows, by * 16 + 16); ++row) {
    Floats cx[across], x[across] = {}, y[across] = {};
    Floats cy = place(1, splat(int32_t(row)));
    Ints counts[across] = {}, inside[across];
    for (int i = 0; i < across; ++i) {
      cx[i] = place(0, iota() + int32_t(bx * 16) + i * lanes);
      inside[i] = splat(-1);
    }
    for (int step = 0; step < 256; ++step) {
      Ints some = {};
      for (int i = 0; i < across; ++i) {
        Floats xx = rounded(x[i] * x[i]), yy = rounded(y[i] * y[i]);
        inside[i] &= xx + yy <= 4;
        counts[i] -= inside[i];
        some |= inside[i];
        y[i] = rounded((x[i] + x[i]) * y[i]) + cy;
        x[i] = xx - yy + cx[i];
      }
      if (!any(some))
        break;
    }
    for (int64_t i = 0, col = bx * 16; i < across; ++i, col += lanes)
      store(work.ints(0) + row * cols + col, counts[i], cols - col);
  }
}

void hand::attention(Workload &work, int64_t bx, int64_t by) {
  constexpr int count = 32 / lanes;
  int64_t length = work.extents[0], head = by * length * 32;
  const float *q = work.floats(0) + head, *k = work.floats(1) + head;
  const float *v = work.floats(2) + head;
  Floats query[32][count], sums[32][count] = {}, totals[count] = {};
  Floats largest[count];
  for (int64_t i = 0; i < count; ++i) {
    largest[i] = splat(-INFINITY);
    for (int d = 0; d < 32; ++d)
      query[d][i] =
          work.scalars[0] * generate([&](int lane) {
            return q[std::min(bx * 32 + i * lanes + lane, length - 1) * 32 + d];
          });
  }
  for (int64_t j = 0; j < length; ++j) {
    Floats scores[count] = {}, fades[count], weights[count];
    for (int d = 0; d < 32; ++d)
      for (int i = 0; i < count; ++i)
        scores[i] += query[d][i] * k[j * 32 + d];
    for (int i = 0; i < count; ++i) {
      Floats raised = max(largest[i], scores[i]);
      fades[i] = exp(largest[i] - raised);
      weights[i] = exp(scores[i] - raised);
      totals[i] = totals[i] * fades[i] + weights[i];
      largest[i] = raised;
    }
    for (int d = 0; d < 32; ++d)
      for (int i = 0; i < count; ++i)
        sums[d][i] = sums[d][i] * fades[i] + weights[i] * v[j * 32 + d];
  }
  float *out = work.floats(3) + head + bx * 32 * 32;
  for (int d = 0; d < 32; ++d) {
    for (int64_t i = 0; i < count; ++i)
      sums[d][i] /= totals[i];
    for (int64_t i = 0; i < std::min<int64_t>(32, length - bx * 32); ++i)
      out[i * 32 + d] = sums[d][i / lanes][i % lanes];
  }
}
