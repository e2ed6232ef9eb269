//===- AsyncTest.cpp - Tokens, on every device ----------------------------===//

#include "Support/Testing.h"

using namespace disc_ral;
using namespace disc_ral::test;
using Floats = std::vector<float>;

static Type writtenVector() {
  return Type::dense(DISC_RAL_F32, {dynamic}, kernelWrite);
}

TEST_P(DeviceTest, AsyncWorkFollowsZeroOneAndTwoTokens) {
  Program program({writtenVector()}, {}, [](Code &code) {
    float *data = code.receive<Vector>(0).data();
    code.launch(1, data, 1.0f);
    int64_t a = code.async({}, [&] { code.launch(1, data, 2.0f); });
    int64_t b = code.async({0}, [&] { code.launch(1, data + 1, 3.0f); });
    int64_t c = code.async({a}, [&] { code.launch(1, data, 4.0f); });
    int64_t d = code.async({b, c}, [&] {
      code.launch(1, data, 5.0f);
      code.launch(1, data + 1, 6.0f);
    });
    // `a` is no longer the end of its chain.
    code.async({a, d}, [&] { code.launch(1, data + 1, 7.0f); });
    code.launch(1, data + 1, 8.0f);
    // Nothing waits for this but the end of the run.
    code.async({}, [&] { code.launch(1, data, 9.0f); });
  });
  program.kernels = {appendKernel()};
  Execution execution = start(program);
  for (int run = 0; run < 2; ++run) {
    Floats data = {0, 0};
    execution.run(0, viewOf(data));
    EXPECT_EQ(data, (Floats{12459, 3678}));
  }
}

TEST_P(DeviceTest, ATokenCoversWorkAfterACopyThatWaited) {
  Program program({writtenVector()}, {}, [](Code &code) {
    Vector data = code.receive<Vector>(0), host = code.alloc({1});
    Vector shared = code.alloc({1}, DISC_RAL_CALL_ALLOC_MANAGED);
    shared(0) = 1;
    code.wait({code.async({}, [&] {
      code.copy(host, data);
      code.launch(1, shared.data(), host(0));
    })});
    EXPECT_EQ(shared(0), 17);
  });
  program.kernels = {appendKernel()};
  Floats data = {7};
  start(program).run(0, viewOf(data));
}

TEST_P(DeviceTest, RandomTokenGraphsKeepTheirOrder) {
  // Each cell is a chain, which now and then depends on another or is read.
  constexpr int cells = 12;
  auto random = makeRandom();
  Floats expected(cells);
  Program program({writtenVector()}, {}, [&](Code &code) {
    float *data = code.receive<Vector>(0).data();
    auto cell = [&](int index) { return Vector::dense(data + index, {1}); };
    int64_t tokens[cells] = {};
    for (int step = 0; step < 2000; ++step) {
      int to = random() % cells, from = random() % cells;
      switch (random() % 16) {
      case 0:
        code.launch(cells, data);
        for (float &value : expected)
          ++value;
        break;
      case 1:
        code.wait({tokens[to], tokens[from]});
        break;
      case 2:
      case 3:
      case 4:
        tokens[to] = tokens[from] = code.async({tokens[from], tokens[to]}, [&] {
          Vector temporary = code.alloc({1}, DISC_RAL_CALL_ALLOC_DEVICE);
          code.copy(temporary, cell(from));
          code.copy(cell(to), temporary);
          code.dealloc(temporary.allocated);
        });
        expected[to] = expected[from];
        break;
      default:
        tokens[to] =
            code.async({tokens[to]}, [&] { code.launch(1, data + to); });
        ++expected[to];
      }
    }
  });
  program.kernels = {addOneKernel()};
  Floats data(cells);
  start(program).run(0, viewOf(data));
  EXPECT_EQ(data, expected);
}

TEST_P(DeviceTest, AMillionTokensTakeNoMemory) {
  Program program({}, {}, [](Code &code) {
    int64_t token = code.async({}, [] {});
    long before = countHeapAllocations();
    for (int i = 0; i < million; ++i)
      token = code.async({token}, [] {});
    EXPECT_EQ(countHeapAllocations(), before);
  });
  start(program).run(0);
}
