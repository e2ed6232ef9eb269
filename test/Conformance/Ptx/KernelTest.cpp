//===- KernelTest.cpp - Kernels from nvcc, against plain C++ --------------===//
//
// usage: disc-ral-ptx-tests FOLDER
// FOLDER has the builds of Kernels.cu. The tests hold on a GPU as on the
// stand-in, so a run on hardware checks what they expect.
//
//===----------------------------------------------------------------------===//

#include "Gpu.h"

#include <cmath>
#include <gtest/gtest.h>
#include <numeric>
#include <random>

using namespace disc_ral::test;
using std::vector;

static std::string folder;

namespace {
struct Kernels : testing::TestWithParam<const char *> {
  /// A GPU takes a while to compile the module, so the tests share it.
  void SetUp() override {
    if (isForSm90() && Gpu::getArch() < 90)
      GTEST_SKIP() << "needs sm_90";
    static const char *loaded = nullptr;
    if (gpu && loaded == GetParam())
      return;
    gpu.reset();
    gpu.emplace(Gpu::read(folder + "/Kernels." + GetParam() + ".ptx"));
    loaded = GetParam();
  }
  static void TearDownTestSuite() { gpu.reset(); }
  static bool isForSm90() { return GetParam() == std::string("sm_90"); }

  template <typename T>
  void checkMath(const char *kernel);

  static inline std::optional<Gpu> gpu;
};
} // namespace

template <typename T, typename Make>
static vector<T> tabulate(int count, const Make &make) {
  vector<T> values(count);
  for (int index = 0; index < count; ++index)
    values[index] = make(index);
  return values;
}

TEST_P(Kernels, ReachEveryStateSpace) {
  struct {
    signed char small = 3;
    double real = 40.5;
    int table[4] = {1000, 2000, 3000, 4000};
  } mixed;
  vector<int> out(64);
  gpu->run("spaces", {1, 64, 256}, out, mixed);
  EXPECT_EQ(out, tabulate<int>(64, [](int t) {
              int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
              int choices[] = {(t / 8 + 64 - t) % 8 * t, 163 - t,
                               200 + (t ^ 33), primes[t % 8]};
              return choices[t % 4] + (4 + t % 4) * (4 + t % 4) + 43 +
                     1000 * (t / 16 + 1);
            }));
  gpu->run("heap", {1, 64}, out);
  EXPECT_EQ(out, tabulate<int>(64, [](int t) { return t * (t + 1) / 2; }));
}

TEST_P(Kernels, CopyAsynchronously) {
  constexpr int steps = 5;
  vector<float> in =
                    tabulate<float>(steps * 256, [](int i) { return i % 101; }),
                out(64);
  gpu->run("pipeline", {1, 64}, in, out, int(steps));
  EXPECT_EQ(out, tabulate<float>(64, [&](int t) {
              float sum = 0;
              for (int step = 0; step < steps; ++step)
                for (int i = 0; i < (t % 2 ? 4 : 2); ++i)
                  sum += in[256 * step + 4 * (63 - t) + i];
              return sum;
            }));
}

TEST_P(Kernels, WaitForCopiesOnMbarriers) {
  vector<int> in = tabulate<int>(5 * 64, [](int i) { return i; }), out(64);
  gpu->run("stagedCopies", {1, 64}, in, out, 5);
  EXPECT_EQ(out,
            tabulate<int>(64, [](int t) { return 640 + 5 * (63 - t) + t; }));
}

TEST_P(Kernels, UpdateAtomically) {
  vector<int> integers = {0, 0, 0, 0, 0, -1, 0, 0};
  vector<uint64_t> wide(1);
  vector<float> single(1);
  vector<double> real(1);
  vector<uint16_t> halves(2);
  gpu->run("atomics", {8, 64}, integers, wide, single, real, halves);
  int squares = 0;
  for (int t = 0; t < 512; ++t)
    squares ^= t * t;
  EXPECT_EQ(integers, (vector{511 * 256, 50 - 511, 50, 0xfffff, squares, ~127,
                              100 - 512 % 100, 8 * (64 % 10)}));
  EXPECT_EQ(wide[0], uint64_t(512) << 33);
  EXPECT_EQ(single[0], 256);
  EXPECT_EQ(real[0], 128);
  // 512 and -1024.
  EXPECT_EQ(halves, (vector<uint16_t>{0x6000, 0xe400}));
}

TEST_P(Kernels, CallFunctions) {
  vector<int64_t> out(48);
  gpu->run("calls", {1, 48}, out);
  EXPECT_EQ(
      out, tabulate<int64_t>(48, [](int t) {
        int x = t % 8, fibonacci[] = {0, 1, 1, 2, 3, 5, 8, 13};
        return (t % 3 == 0 ? 2 * x : t % 3 == 1 ? -x : fibonacci[x]) - 990 * t;
      }));
}

TEST_P(Kernels, Diverge) {
  vector<unsigned> values = tabulate<unsigned>(
                       4000, [](unsigned i) { return i * 2654435761u >> 1; }),
                   expected;
  for (unsigned x : values) {
    unsigned steps = 0;
    while (x > 1 && x % 8 != 5) {
      unsigned next[] = {x / 8, x - 1, x / 2, x + 1, x / 4, 0, x - 5, x / 7};
      unsigned counts[] = {steps,     steps + 100, steps ^ 5,     steps - 1,
                           steps * 3, 0,           steps + x - 5, steps};
      steps = counts[x % 8] + 1;
      x = next[x % 8];
    }
    expected.push_back(x > 1 ? steps : ~steps);
  }
  gpu->run("branches", {40, 100}, values);
  EXPECT_EQ(values, expected);
}

TEST_P(Kernels, WaitForEachOther) {
  vector<int> state(2), sums(7);
  gpu->run("lock", {3, 50}, state);
  EXPECT_EQ(state, (vector{0, 150}));
  gpu->run("chain", {6, 32}, sums);
  EXPECT_EQ(sums, (vector{15, 15, 14, 12, 9, 5, 0}));
}

TEST_P(Kernels, Print) {
  testing::internal::CaptureStdout();
  gpu->run("print", {1, 1}, -3);
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "-3| 2.50|ab  |1099511627776|z|0xff|  -7|1.000000e-03|100%\n");
}

TEST_P(Kernels, ExchangeWithinWarpsAndBlocks) {
  using Row = std::array<unsigned, 16>;
  vector<Row> out(64);
  gpu->run("warps", {1, 64}, out);
  EXPECT_EQ(out, tabulate<Row>(64, [](unsigned t) {
              auto square = [](unsigned x) { return x * x; };
              unsigned base = t / 32 * 32, same = 0, sum = 0, thirds = 0,
                       last = 0;
              for (unsigned other = base; other < base + 32; ++other) {
                same |= unsigned(other / 3 == t / 3) << other % 32;
                sum += square(other);
                thirds |= unsigned(other % 3 == 0) << other % 32;
                last = other % 3 ? other : last;
              }
              return Row{square(t / 8 * 8 + (t + 3) % 8),
                         square(t % 16 < 3 ? t : t - 3),
                         square(t % 32 > 26 ? t : t + 5),
                         square(t ^ 9),
                         same,
                         sum,
                         7 - (base + 31),
                         base ? 2u : 1u,
                         thirds,
                         square(t % 3  ? last
                                : base ? 33
                                       : 0),
                         13,
                         2,
                         t % 2 ? t - 1 : 7 * (t + 1),
                         base ? 42u : 0};
            }));
}

TEST_P(Kernels, SortWithCub) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  vector<int> keys = tabulate<int>(1024, [&](int) { return random(); }),
              expected = keys;
  std::sort(expected.begin(), expected.begin() + 512);
  std::sort(expected.begin() + 512, expected.end());
  gpu->run("sort", {2, 128}, keys);
  EXPECT_EQ(keys, expected);
}

template <typename T>
void Kernels::checkMath(const char *kernel) {
  using L = long double;
  using Row = std::array<T, 10>;
  vector<Row> in = tabulate<Row>(
                  512, [](int i) { return Row{T((i - 255.5) * 0.37)}; }),
              out = in;
  gpu->run(kernel, {4, 128}, out);
  for (size_t i = 0; i < in.size(); ++i) {
    T x = in[i][0];
    L expected[] = {std::exp(L(x / 8)),
                    std::log(L(std::abs(x))),
                    std::sin(L(x * x * x)),
                    std::tan(L(x)),
                    std::erf(L(x / 16)),
                    std::tanh(L(x / 16)),
                    std::pow(L(std::abs(x)), L(T(1.7))),
                    std::atan2(L(x), 3),
                    std::cbrt(L(x)),
                    std::fmod(x, T(0.7))};
    // CUDA's library is within 4 units in the last place.
    for (size_t k = 0; k < out[i].size(); ++k)
      ASSERT_LE(std::abs(out[i][k] - expected[k]),
                4 * std::numeric_limits<T>::epsilon() * std::abs(expected[k]))
          << "function " << k << " of " << x;
  }
}

TEST_P(Kernels, UseTheMathLibrary) {
  checkMath<float>("mathSingle");
  checkMath<double>("mathDouble");
}

TEST_P(Kernels, MultiplyOnTensorCores) {
  for (auto [kernel, m, n, k] : {std::tuple("wmmaHalf", 16, 16, 16),
                                 {"wmmaTall", 32, 8, 16},
                                 {"wmmaWide", 8, 32, 16},
                                 {"wmmaBytes", 16, 16, 16},
                                 {"wmmaTf32", 16, 16, 8},
                                 {"wmmaDouble", 8, 8, 4},
                                 {"mmaHalf", 16, 8, 16},
                                 {"mmaBrain", 16, 8, 16},
                                 {"mmaTf32", 16, 8, 8},
                                 {"mmaBytes", 16, 8, 32}}) {
    std::mt19937 random(2); // NOLINT(bugprone-random-generator-seed)
    auto small = [&](int) { return int(random() % 13) - 6; };
    vector<float> a = tabulate<float>(m * k, small),
                  b = tabulate<float>(k * n, small),
                  c = tabulate<float>(m * n, small), expected = c;
    for (int i = 0; i < m * n; ++i)
      for (int j = 0; j < k; ++j)
        expected[i] += a[i / n * k + j] * b[j * n + i % n];
    gpu->run(kernel, {1, 32}, a, b, c);
    EXPECT_EQ(c, expected) << kernel;
  }

  // The bits that tf32 lacks are not read, and a sum is cut off.
  vector<float> a(128), b(64), c(128);
  a[0] = 1 + 0x1.fp-11, b[0] = 1, a[9] = 0x1.8p-24, b[9] = 1, c[9] = 1;
  gpu->run("mmaTf32", {1, 32}, a, b, c);
  EXPECT_EQ(c[0], 1);
  EXPECT_EQ(c[9], 1);
}

TEST_P(Kernels, MoveMatrices) {
  vector<uint16_t> in = tabulate<uint16_t>(64, [](int i) { return i; }),
                   out(128);
  auto transposed = [](int i) { return i % 8 * 8 + i % 64 / 8; };
  gpu->run("transposes", {1, 32}, in, out);
  EXPECT_EQ(out, tabulate<uint16_t>(128, transposed));

  vector<float> matrix = tabulate<float>(256, [](int i) { return i; }),
                held(256);
  gpu->run("layout", {1, 32}, matrix, held);
  EXPECT_EQ(held, tabulate<float>(256, [](int at) {
              int lane = at / 8, i = at % 8;
              return (lane / 4 + i / 2 % 2 * 8) * 16 + lane % 4 * 2 + i % 2 +
                     i / 4 * 8;
            }));
  if (!isForSm90())
    return;
  out.assign(64, 0);
  gpu->run("storesRows", {1, 32}, in, out);
  EXPECT_EQ(out, tabulate<uint16_t>(64, transposed));
}

TEST(Clusters, ShareTheirMemory) {
  if (Gpu::getArch() < 90)
    GTEST_SKIP() << "needs sm_90";
  vector<unsigned> out(512);
  Gpu(Gpu::read(folder + "/Kernels.sm_90.ptx")).run("clusters", {8, 64}, out);
  EXPECT_EQ(out, tabulate<unsigned>(512, [](int i) {
              return i / 256 * 256 + (i + 64) % 256;
            }));
}

INSTANTIATE_TEST_SUITE_P(Builds, Kernels,
                         testing::Values("sm_80", "sm_90", "debug"));

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s FOLDER\n", argv[0]);
    return 1;
  }
  folder = argv[1];
  return RUN_ALL_TESTS();
}
