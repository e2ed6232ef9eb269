//===- LibraryTest.cpp - cuBLAS and cuDNN inside a CUDA application -------===//
//
// usage: disc-ral-library-tests BUNDLE, a bundle of libraries.mlir.
//
//===----------------------------------------------------------------------===//

#include "Application.h"

#include <gtest/gtest.h>
#include <thread>

using namespace disc_ral;
using namespace disc_ral::test;
using Floats = std::vector<float>;

namespace {
/// A dense array in device memory.
template <int Rank>
struct Array : MemRef<float, Rank> {
  Array(void *data, const typename MemRef<float, Rank>::Shape &sizes)
      : MemRef<float, Rank>(
            MemRef<float, Rank>::dense(static_cast<float *>(data), sizes)) {}
  disc_ral_value_t value() const {
    return valueOf<float, Rank>(*this, DISC_RAL_MEMORY_DEVICE);
  }
};

struct Libraries : ::testing::Test {
  Floats read(const Result &result, int64_t first, int64_t count) const {
    return application.download(
        Array<1>(static_cast<float *>(result.value().data) + first, {count})
            .value());
  }
  void checkLargeImages(const MemRef<float, 4>::Shape &sizes);

  Application application;
  Module module{Context(application.getOptions()), bundle};
  Execution execution{module, application.stream};
  uint32_t matmul = module.findEntry("matmul");
  uint32_t pixels = module.findEntry("pixels");
  uint32_t halfMatmuls = module.findEntry("half_matmuls");
};
} // namespace

// It comes first, so that nothing in the process has called the libraries.
TEST_F(Libraries, TheFirstCallsMayBeCaptured) {
  Array<2> square(application.upload({1, 2, 3, 4}).data, {2, 2});
  Array<4> image(square.data(), {1, 1, 1, 4});
  Execution other(module, application.stream);
  CUgraphExec graph = application.capture([&] {
    execution.enqueue(matmul, square.value(), square.value(), square.value());
    other.enqueue(pixels, image.value());
  });
  for (int replay = 0; replay < 2; ++replay) {
    require(cuGraphLaunch(graph, application.stream));
    EXPECT_EQ(read(execution.result(), 0, 4), (Floats{8, 12, 18, 26}));
    EXPECT_EQ(read(other.result(), 0, 4), (Floats{11, 12, 13, 0}));
    require(cuMemsetD32Async(addressOf(other.result().value().data), 0, 4,
                             application.stream));
  }
}

// Or the other tests could pass with the libraries doing nothing.
TEST_F(Libraries, OrdinaryShapesAreNotRefused) {
  Array<2> square(application.upload(Floats(1024, 1)).data, {32, 32});
  Array<4> images(square.data(), {4, 8, 8, 4});
  setenv("DISC_RAL_REQUIRE_LIBRARIES", "1", /*overwrite=*/1);
  EXPECT_NO_THROW(
      execution.run(matmul, square.value(), square.value(), square.value()));
  EXPECT_NO_THROW(execution.run(pixels, images.value()));
  EXPECT_NO_THROW(execution.run(halfMatmuls, square.value(),
                                Array<2>(square.data(), {32, 8}).value()));
  EXPECT_NO_THROW(execution.run(module.findEntry("half_pixels"),
                                Array<4>(square.data(), {2, 8, 8, 8}).value()));
  unsetenv("DISC_RAL_REQUIRE_LIBRARIES");
}

TEST_F(Libraries, AnOperandMayHaveAnyAlignment) {
  auto *data =
      static_cast<float *>(application.upload({1, 2, 3, 4, 5, 6}).data);
  for (int skew : {0, 1, 2}) {
    Array<2> square(data + skew, {2, 2});
    float a = skew + 1, b = a + 1, c = a + 2, d = a + 3;
    execution.enqueue(matmul, square.value(), square.value(), square.value());
    EXPECT_EQ(read(execution.result(), 0, 2),
              (Floats{a * a + b * c + a, a * b + b * d + b}));
    execution.enqueue(pixels, Array<4>(data + skew, {1, 1, 1, 4}).value());
    EXPECT_EQ(read(execution.result(), 0, 1), Floats{a + b + c + d + 1});
  }
}

// A library splits such a sum. Rounded to a half, a part would lose its ones.
TEST_F(Libraries, ALongSumOfHalvesStaysInF32) {
  constexpr int64_t depth = 8192;
  Floats terms(depth, 0), ones(depth * 8, 1);
  terms.front() = 32768;
  terms.back() = -32768;
  terms[1] = terms[depth / 2] = terms[depth - 2] = 1;
  execution.enqueue(
      halfMatmuls, Array<2>(application.upload(terms).data, {1, depth}).value(),
      Array<2>(application.upload(ones).data, {depth, 8}).value());
  for (int index = 0; index < 4; ++index)
    EXPECT_EQ(read(execution.result(index), 0, 1), Floats{3});
}

TEST_F(Libraries, ThreadsShareTheirPlans) {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int index = 0; index < 4; ++index)
    threads.emplace_back([&, index] {
      Execution own(module);
      for (int run = 0; run < 12; ++run) {
        int64_t size = 1 + run % 3;
        Floats data(16, index);
        auto square = MemRef<float, 2>::dense(data.data(), {size, size});
        own.run(matmul, square, square, square);
        EXPECT_EQ((own.result().memref<float, 2>()(0, 0)),
                  size * index * index + index);
        own.run(pixels, MemRef<float, 4>::dense(data.data(), {size, 1, 1, 4}));
        EXPECT_EQ((own.result().memref<float, 4>()(0, 0, 0, 0)), 4 * index + 1);
      }
    });
  for (std::thread &thread : threads)
    thread.join();
}

/// Every element is one, but those of the last pixel are two.
void Libraries::checkLargeImages(const MemRef<float, 4>::Shape &sizes) {
  int64_t count = sizes[0] * sizes[1] * sizes[2] * sizes[3];
  CUdeviceptr data = 0;
  if (cuMemAlloc(&data, 3 * count * sizeof(float)) != CUDA_SUCCESS)
    GTEST_SKIP() << "the GPU has too little memory";
  require(cuMemFree(data));
  require(cuMemAlloc(&data, count * sizeof(float)));
  require(cuMemsetD32Async(data, 0x3f800000, count, application.stream));
  require(cuMemsetD32Async(data + 4 * (count - 4), 0x40000000, 4,
                           application.stream));
  execution.enqueue(pixels,
                    Array<4>(reinterpret_cast<void *>(data), sizes).value());
  for (int64_t first : {int64_t(0), int64_t(1) << 31})
    EXPECT_EQ(read(execution.result(), first, 4), (Floats{5, 6, 7, 0}));
  EXPECT_EQ(read(execution.result(), count - 8, 8),
            (Floats{5, 6, 7, 0, 9, 10, 11, 0}));
  require(cuMemFree(data));
}

TEST_F(Libraries, ABatchMayHaveOver2To31Elements) {
  checkLargeImages({513, 1024, 1024, 4});
}

TEST_F(Libraries, AnImageMayHaveOver2To31Elements) {
  checkLargeImages({1, 16400, 32768, 4});
}
