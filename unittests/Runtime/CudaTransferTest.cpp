//===- CudaTransferTest.cpp - The driver calls of copies and fills --------===//

#include "StandIn.h"
#include "Support/Testing.h"

#include <numeric>

using namespace disc_ral;
using namespace disc_ral::test;
using Cube = MemRef<float, 3>;

namespace {
struct CudaTransferTest : RuntimeTest {
  void run(const std::function<void(Code &)> &body) {
    Program program({}, {}, body);
    start(program, DISC_RAL_DEVICE_CUDA).run(0);
  }
};
} // namespace

/// Layouts of `size` cubed elements that fit in eight times as many.
static std::vector<Cube> getLayouts(float *data, int64_t size) {
  Cube::Shape sizes = {size, size, size};
  int64_t plane = size * size;
  return {{data, data, 0, sizes, {plane, size, 1}},
          {data, data, plane * size - 1, sizes, {-plane, -size, -1}},
          {data, data, 0, sizes, {1, size, plane}},
          {data, data, 0, sizes, {4 * plane, 2 * size, 1}},
          {data, data, 0, sizes, {0, 3, 0}}};
}

TEST_F(CudaTransferTest, NoLayoutTakesMoreThanAFewCalls) {
  run([](Code &code) {
    constexpr int64_t size = 9;
    std::vector<Cube> views;
    for (const char *kind :
         {DISC_RAL_CALL_ALLOC_HOST, DISC_RAL_CALL_ALLOC_DEVICE,
          DISC_RAL_CALL_ALLOC_HOST, DISC_RAL_CALL_ALLOC_DEVICE}) {
      Vector whole = code.alloc({8 * size * size * size}, kind);
      code.fill(whole, 0.0F);
      for (const Cube &view : getLayouts(whole.data(), size))
        views.push_back(view);
    }
    // This loads the kernel, and leaves a buffer in the pool.
    code.copy(views[0], views[6]);
    for (size_t to = 0; to < 10; ++to) {
      for (size_t from = 10; from < 20; ++from) {
        long before = disc_ral_standin_count(nullptr);
        code.copy(views[to], views[from]);
        EXPECT_LE(disc_ral_standin_count(nullptr) - before, 7)
            << "from " << from << " to " << to;
      }
      long before = disc_ral_standin_count(nullptr);
      code.fill(views[to], 1.5F);
      EXPECT_LE(disc_ral_standin_count(nullptr) - before, 2) << to;
    }
  });
}

/// Fills every third of ten elements of `Bytes`, and copies all in reverse.
template <size_t Bytes>
static void checkElements(Code &code) {
  using Element = std::array<uint8_t, Bytes>;
  using Line = MemRef<Element, 1>;
  Element pattern;
  std::iota(pattern.begin(), pattern.end(), 1);
  pattern.back() = 0;
  Line first = code.alloc<1, Element>({10}, DISC_RAL_CALL_ALLOC_DEVICE);
  Line second = code.alloc<1, Element>({10}, DISC_RAL_CALL_ALLOC_DEVICE);
  std::vector<Element> actual(10), expected(10);
  code.fill(first, Element{});
  code.fill(Line{first.data(), first.data(), 1, {3}, {3}}, pattern);
  code.copy(second, Line{first.data(), first.data(), 9, {10}, {-1}});
  code.copy(Line::dense(actual.data(), {10}), second);
  expected[2] = expected[5] = expected[8] = pattern;
  EXPECT_EQ(actual, expected) << Bytes;
}

TEST_F(CudaTransferTest, ElementsMayHaveAnySize) {
  run([](Code &code) {
    checkElements<7>(code);
    checkElements<6>(code);
    checkElements<12>(code);
    checkElements<16>(code);
    checkElements<608>(code);
  });
}

TEST_F(CudaTransferTest, EachStepOfAStridedTransferMayFail) {
  for (const char *function : {"cuModuleLoadDataEx", "cuModuleGetFunction",
                               "cuLaunchKernel", "cuMemcpyAsync"})
    for (bool toHost : {false, true})
      EXPECT_ERROR(run([&](Code &code) {
                     Cube host = getLayouts(code.alloc({64}).data(), 2)[1];
                     Cube gpu = getLayouts(
                         code.alloc({64}, DISC_RAL_CALL_ALLOC_DEVICE).data(),
                         2)[3];
                     disc_ral_standin_fail(function, 0, 999);
                     toHost ? code.copy(host, gpu) : code.copy(gpu, host);
                   }),
                   function == std::string_view("cuMemcpyAsync")
                       ? "cannot copy memory"
                       : "the runtime's kernel 'disc_ral_strided'");
}
