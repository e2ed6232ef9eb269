//===- Workloads.cpp - Each kernel's sizes and data -----------------------===//

#include "Kernels/Workloads.h"

#include "Kernels/Hand/Hand.h"

#include <algorithm>
#include <random>

using namespace disc_ral;
using namespace disc_ral::bench;

static constexpr double exact = 0;
/// Leaves room for another rounding of a few operations, but not for a lost or
/// misplaced term.
static constexpr double rounding = 1e-5;

static size_t countBlocks(int32_t extent, int32_t perBlock) {
  return (extent + perBlock - 1) / perBlock;
}

namespace {
/// Outputs start as noise too, so that a missing or a stray store shows.
class Factory {
public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs must be repeatable.
  explicit Factory(bool quick) : quick(quick) {}

  Workload saxpy() {
    int32_t n = pick(1 << 22, 10007);
    return {{noise({n}), noise({n})},    {1.5f},   {n},
            {countBlocks(n, 256), 1, 1}, rounding, {n}};
  }

  Workload matmul() {
    int32_t rows = pick(512, 37), cols = pick(512, 70), depth = pick(512, 53);
    return {{noise({rows, depth}), noise({depth, cols}), noise({rows, cols})},
            {},
            {rows, cols, depth},
            {countBlocks(cols, 16), countBlocks(rows, 16), 1},
            rounding,
            {rows, cols, depth}};
  }

  Workload transpose() {
    int32_t rows = pick(2048, 75), cols = pick(2048, 133);
    return {
        {noise({rows, cols}), noise({cols, rows})},        {},    {rows, cols},
        {countBlocks(cols, 32), countBlocks(rows, 32), 1}, exact, {rows, cols}};
  }

  Workload reduction() {
    int32_t n = pick(1 << 22, 10007);
    size_t blocks = countBlocks(n, 256);
    return {{noise({n}), noise({int64_t(blocks)})},
            {},
            {n},
            {blocks, 1, 1},
            rounding,
            {n}};
  }

  Workload softmax() {
    int32_t rows = pick(4096, 19), cols = pick(1024, 601);
    // Unless the maximum is subtracted, exp overflows on these.
    return {{noise({rows, cols}, 96, 104), noise({rows, cols})},
            {},
            {cols},
            {size_t(rows), 1, 1},
            rounding,
            {rows, cols}};
  }

  Workload stencil() {
    int32_t rows = pick(2048, 75), cols = pick(2048, 133);
    return {{noise({rows, cols}), noise({rows, cols})},
            {0.6f, 0.1f},
            {rows, cols},
            {countBlocks(cols, 16), countBlocks(rows, 16), 1},
            rounding,
            {rows, cols}};
  }

  Workload histogram() {
    int32_t n = pick(1 << 22, 100003);
    Array bytes(DISC_RAL_I8, {n});
    std::generate_n(bytes.data<uint8_t>(), n,
                    [&] { return uint8_t(engine()); });
    return {
        {bytes, Array(DISC_RAL_I32, {256})}, {}, {n}, {256, 1, 1}, exact, {n}};
  }

  Workload nbody() {
    int32_t n = pick(4096, 301);
    return {{noise({n, 4}, 0, 1), noise({n, 3})}, {0.01f},  {n},
            {countBlocks(n, 256), 1, 1},          rounding, {n}};
  }

  /// Rows have up to 32 entries, within 2,048 columns of the diagonal.
  Workload spmv() {
    int32_t rows = pick(1 << 17, 1003);
    Array starts(DISC_RAL_I32, {rows + 1});
    int32_t *start = starts.data<int32_t>();
    for (int32_t row = 0; row < rows; ++row)
      start[row + 1] = start[row] + int32_t(engine() % 33);
    Array columns = integers({start[rows]}, 4096);
    int32_t *column = columns.data<int32_t>();
    for (int32_t row = 0; row < rows; ++row) {
      for (int32_t i = start[row]; i < start[row + 1]; ++i)
        column[i] = (row + column[i] + 3 * rows - 2048) % rows;
      std::sort(column + start[row], column + start[row + 1]);
    }
    return {
        {starts, columns, noise({start[rows]}), noise({rows}), noise({rows})},
        {},
        {rows},
        {countBlocks(rows, 256), 1, 1},
        rounding,
        {rows, rows}};
  }

  Workload bitonic() { return keys(pick(1 << 19, 10007)); }
  Workload scan() { return keys(pick(1 << 22, 10007)); }

  Workload mandelbrot() {
    int32_t rows = pick(1024, 75), cols = pick(1024, 133);
    return {{integers({rows, cols}, 256)},
            {-2, -1.25f, 2.5f / float(cols)},
            {rows, cols},
            {countBlocks(cols, 16), countBlocks(rows, 16), 1},
            exact,
            {rows, cols}};
  }

  Workload attention() {
    int32_t heads = pick(8, 3), length = pick(512, 75);
    Shape shape{heads, length, 32};
    return {{noise(shape, -4, 4), noise(shape), noise(shape), noise(shape)},
            {0.18f},
            {length},
            {countBlocks(length, 32), size_t(heads), 1},
            rounding,
            shape};
  }

private:
  Workload keys(int32_t n) {
    return {{integers({n}, 1 << 20), integers({n}, 1 << 20)},
            {},
            {n},
            {countBlocks(n, 256), 1, 1},
            exact,
            {n}};
  }

  Array integers(const Shape &shape, uint32_t limit) {
    Array array(DISC_RAL_I32, shape);
    std::generate_n(array.data<int32_t>(), array.size(),
                    [&] { return int32_t(engine() % limit); });
    return array;
  }

  int32_t pick(int32_t full, int32_t small) const {
    return quick ? small : full;
  }

  Array noise(const Shape &shape, float low = -1, float high = 1) {
    Array array(DISC_RAL_F32, shape);
    std::uniform_real_distribution<float> uniform(low, high);
    std::generate_n(array.data<float>(), array.size(),
                    [&] { return uniform(engine); });
    return array;
  }

  bool quick;
  std::mt19937 engine;
};
} // namespace

Workload bench::makeWorkload(const std::string &name, bool quick) {
  using Makers = std::pair<Workload (Factory::*)(), decltype(Workload::byHand)>;
  const std::map<std::string, Makers> makers = {
      {"attention", {&Factory::attention, hand::attention}},
      {"bitonic", {&Factory::bitonic, hand::bitonic}},
      {"histogram", {&Factory::histogram, hand::histogram}},
      {"mandelbrot", {&Factory::mandelbrot, hand::mandelbrot}},
      {"matmul_naive", {&Factory::matmul, hand::matmulNaive}},
      {"matmul_tiled", {&Factory::matmul, hand::matmulTiled}},
      {"nbody", {&Factory::nbody, hand::nbody}},
      {"reduction", {&Factory::reduction, hand::reduction}},
      {"saxpy", {&Factory::saxpy, hand::saxpy}},
      {"scan", {&Factory::scan, hand::scan}},
      {"softmax", {&Factory::softmax, hand::softmax}},
      {"spmv", {&Factory::spmv, hand::spmv}},
      {"stencil", {&Factory::stencil, hand::stencil}},
      {"transpose", {&Factory::transpose, hand::transpose}}};
  auto found = makers.find(name);
  if (found == makers.end())
    throw std::runtime_error("no workload for the kernel '" + name + "'");
  Workload workload = (Factory(quick).*found->second.first)();
  workload.byHand = found->second.second;
  return workload;
}
