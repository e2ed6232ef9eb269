//===- Workloads.cpp - Each kernel's sizes and data -----------------------===//

#include "Kernels/Workloads.h"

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

private:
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
  const std::map<std::string, Workload (Factory::*)()> makers = {
      {"histogram", &Factory::histogram}, {"matmul_naive", &Factory::matmul},
      {"matmul_tiled", &Factory::matmul}, {"nbody", &Factory::nbody},
      {"reduction", &Factory::reduction}, {"saxpy", &Factory::saxpy},
      {"softmax", &Factory::softmax},     {"stencil", &Factory::stencil},
      {"transpose", &Factory::transpose}};
  auto found = makers.find(name);
  if (found == makers.end())
    throw std::runtime_error("no workload for the kernel '" + name + "'");
  return (Factory(quick).*found->second)();
}
