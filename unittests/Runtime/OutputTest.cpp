//===- OutputTest.cpp - Results in the caller's memory --------------------===//

#include "Core/View.h"
#include "Support/Testing.h"

#include <numeric>
#include <set>

using namespace disc_ral;
using namespace disc_ral::test;
using Floats = std::vector<float>;

static const Type vector = Type::dense(DISC_RAL_F32, {dynamic});
static const Type matrix = Type::dense(DISC_RAL_F32, {dynamic, dynamic});

/// Announces a buffer as that result, and then fills it with `value` on the
/// host.
static Matrix makeResult(Code &code, int64_t index, Matrix::Shape sizes,
                         float value, int32_t entry = 0) {
  code.call(DISC_RAL_CALL_EXPECT_RESULT, entry, index, int64_t(16), int64_t(2),
            sizes.data());
  Matrix result = code.alloc<2>(sizes);
  std::iota(result.data(), result.data() + result.numElements(), value);
  return result;
}

TEST_P(DeviceTest, AnOutputIsLentOnlyIfItCouldBeTheAllocation) {
  float *seen = nullptr;
  int32_t entry = 0;
  Program program({}, {matrix}, [&](Code &code) {
    Matrix result = makeResult(code, 0, {2, 2}, 1, entry);
    seen = result.data();
    code.send(0, result);
  });
  Execution execution = start(program);
  Floats data;
  auto isLent = [&](int64_t offset, Matrix::Shape strides) {
    data.assign(6, 0);
    execution.runInto(
        0, outputs(Matrix{data.data(), data.data(), offset, {2, 2}, strides}));
    Matrix described = execution.result().memref<float, 2>();
    EXPECT_EQ(described.data(), &data[offset]);
    EXPECT_EQ(described.strides, strides);
    return seen == &data[offset];
  };
  EXPECT_TRUE(isLent(0, {2, 1}));
  EXPECT_EQ(data, (Floats{1, 2, 3, 4, 0, 0}));
  EXPECT_FALSE(isLent(1, {2, 1}));
  EXPECT_EQ(data, (Floats{0, 1, 2, 3, 4, 0}));
  EXPECT_FALSE(isLent(0, {1, 3}));
  EXPECT_EQ(data, (Floats{1, 3, 0, 2, 4, 0}));
  EXPECT_FALSE(isLent(4, {-3, 1}));
  EXPECT_EQ(data, (Floats{0, 3, 4, 0, 1, 2}));
  entry = 1;
  EXPECT_FALSE(isLent(0, {2, 1}));
  EXPECT_EQ(data, (Floats{1, 2, 3, 4, 0, 0}));

  // The next run has no output, and must leave the last one alone.
  entry = 0;
  data.assign(6, 0);
  execution.run(0);
  EXPECT_EQ(data, Floats(6, 0));
}

TEST_F(RuntimeTest, ARepeatedRunIntoOutputsNeedsNoHeap) {
  Program program({}, {matrix, Type::scalar(DISC_RAL_I32)}, [](Code &code) {
    code.send(0, makeResult(code, 0, {2, 2}, 1));
    code.send(1, 7);
  });
  program.imports = {DISC_RAL_CALL_EXPECT_RESULT};
  Execution execution = start(program);
  Floats data(4);
  int32_t number = 0;
  auto run = [&] {
    execution.runInto(0, outputs(Matrix::dense(data.data(), {2, 2}), &number));
  };
  run();
  long before = countHeapAllocations();
  run();
  EXPECT_EQ(countHeapAllocations(), before);
  EXPECT_EQ(number, 7);
}

TEST_P(DeviceTest, AWrongOutputIsRefusedUntouched) {
  int32_t entry = 0;
  Program program({}, {Type::dense(DISC_RAL_F32, {2}), matrix},
                  [&](Code &code) {
                    code.send(0, code.alloc({2}));
                    code.send(1, makeResult(code, 1, {2, 3}, 1, entry));
                  });
  Execution execution = start(program);
  Floats data(8, 0);
  auto run = [&](auto... places) { execution.runInto(0, outputs(places...)); };
  Vector pair = Vector::dense(data.data(), {2});
  Matrix right = Matrix::dense(data.data(), {2, 3});
  EXPECT_ERROR(run(pair),
               "test.mlir:1:1: 'main' has 2 results, but got 1 output");
  EXPECT_ERROR(
      run(viewOf(data), nullptr),
      "test.mlir:1:1: result 0 of 'main': expected TYPE, got memref<8xf32>");
  EXPECT_ERROR(run(nullptr, pair),
               "result 1 of 'main': expected TYPE, got memref<2xf32>");
  EXPECT_ERROR(run(MemRef<int32_t, 1>::dense(nullptr, {2}), nullptr),
               "got memref<2xi32>");
  EXPECT_ERROR(run(data.data(), nullptr), "got f32");
  EXPECT_ERROR(run(Vector::dense(nullptr, {2}), nullptr), "got a null pointer");
  EXPECT_ERROR(run(nullptr, Matrix::dense(data.data(), {-2, 3})),
               "is negative");
  EXPECT_ERROR(run(valueOf(pair, 9), nullptr), "an unknown kind of memory, 9");
  EXPECT_ERROR(run(pair, right),
               "result 1 of 'main': its output overlaps that of result 0");
  for (Matrix::Shape strides : {Matrix::Shape{0, 1}, {2, 1}})
    EXPECT_ERROR(
        run(nullptr, Matrix{data.data(), data.data(), 0, {2, 3}, strides}),
        "strides at which its elements may overlap");
  disc_ral_value_t odd = valueOf(pair);
  odd.data = reinterpret_cast<char *>(data.data()) + 1;
  EXPECT_ERROR(run(odd, nullptr), "an address that is not a multiple of 4");
  if (GetParam() == DISC_RAL_DEVICE_CPU) {
    EXPECT_ERROR(run(valueOf(pair, DISC_RAL_MEMORY_DEVICE), nullptr),
                 "device memory, but the module is on the CPU");
  }
  // The same bytes in another shape, whether or not the result is announced.
  for (entry = 0; entry < 2; ++entry)
    EXPECT_ERROR(run(nullptr, Matrix::dense(data.data(), {3, 2})),
                 "result 1 of 'main': expected memref<2x3xf32> for these "
                 "arguments, got memref<3x2xf32>");
  EXPECT_EQ(data, Floats(8, 0));
  EXPECT_EQ(disc_ral_execution_result(execution.get(), 0), nullptr);
  run(nullptr, right);
  EXPECT_EQ(data, (Floats{1, 2, 3, 4, 5, 6, 0, 0}));
}

TEST_P(DeviceTest, ResultsThatAreInputsMaySwapPlaces) {
  Program program({vector, vector}, {vector, vector}, [](Code &code) {
    code.send(0, code.receive<Vector>(0));
    code.send(1, code.receive<Vector>(1));
  });
  Execution execution = start(program);
  Floats a = {1, 2}, b = {3, 4};
  execution.runInto(0, outputs(viewOf(b), viewOf(a)), viewOf(a), viewOf(b));
  EXPECT_EQ(a, (Floats{3, 4}));
  EXPECT_EQ(b, (Floats{1, 2}));

  // One that is left to the runtime keeps its value too.
  execution.runInto(0, outputs(viewOf(b), nullptr), viewOf(a), viewOf(b));
  EXPECT_EQ(b, (Floats{3, 4}));
  EXPECT_EQ(elementsOf(execution.result(1).memref<float, 1>()), (Floats{1, 2}));
  EXPECT_EQ(disc_ral_result_aliased_input(execution.result(1).get()), -1);
}

TEST_P(DeviceTest, AnOutputOverAnInputIsWrittenLast) {
  Program program({vector}, {matrix}, [](Code &code) {
    auto input = code.receive<Vector>(0);
    Matrix result = makeResult(code, 0, {1, 4}, 0);
    for (int i = 0; i < 4; ++i)
      result(0, i) = input(3 - i);
    code.send(0, result);
  });
  Floats data = {1, 2, 3, 4};
  start(program).runInto(0, outputs(Matrix::dense(data.data(), {1, 4})),
                         viewOf(data));
  EXPECT_EQ(data, (Floats{4, 3, 2, 1}));
}

TEST_P(DeviceTest, AnOutputIsAWrittenInputOrApartFromIt) {
  Program program({Type::dense(DISC_RAL_F32, {2}, kernelRead | kernelWrite)},
                  {vector}, [](Code &code) {
                    auto input = code.receive<Vector>(0);
                    code.launch(2, input.data());
                    code.send(0, input);
                  });
  program.kernels = {addOneKernel()};
  Execution execution = start(program);
  Floats data = {1, 2, 0, 0};
  auto run = [&](int first) {
    execution.runInto(0, outputs(Vector::dense(&data[first], {2})),
                      Vector::dense(data.data(), {2}));
  };
  run(0);
  EXPECT_ERROR(run(1), "result 0 of 'main': its output overlaps argument 0, "
                       "which the entry writes");
  run(2);
  EXPECT_EQ(data, (Floats{3, 4, 3, 4}));
}

TEST_P(DeviceTest, AResultThatIsSentTwiceOutlivesTheOutput) {
  Program program({}, {matrix, matrix}, [](Code &code) {
    Matrix result = makeResult(code, 0, {1, 2}, 5);
    code.send(0, result);
    code.send(1, result);
    code.dealloc(result.allocated);
  });
  Execution execution = start(program);
  Floats first(2), second(2);
  Matrix into = Matrix::dense(first.data(), {1, 2});
  execution.runInto(0, outputs(into, Matrix::dense(second.data(), {1, 2})));
  EXPECT_EQ(second, (Floats{5, 6}));
  execution.runInto(0, outputs(into, nullptr));
  first[1] = 0;
  EXPECT_EQ((execution.result(1).memref<float, 2>()(0, 1)), 6);
}

TEST_P(DeviceTest, AnEarlierResultCanBeAnOutput) {
  float start = 1;
  Program program({}, {matrix}, [&](Code &code) {
    code.send(0, makeResult(code, 0, {1, 2}, start++));
  });
  Execution execution = DeviceTest::start(program);
  execution.run(0);
  disc_ral_value_t earlier = execution.result().value();
  void *data = earlier.data;
  execution.runInto(0, outputs(earlier));
  Result kept = execution.result();
  execution.run(0);
  EXPECT_EQ(kept.value().data, data);
  EXPECT_EQ((kept.memref<float, 2>()(0, 1)), 3);
}

TEST(ViewTest, NoOverlapIsMissedAndColumnsAreApart) {
  std::mt19937_64 random = makeRandom();
  struct Sample {
    int64_t sizes[2], strides[2], first;
    runtime::View view() const {
      return {reinterpret_cast<char *>(4096 + 4 * first), 4, 2, sizes, strides};
    }
    std::set<int64_t> places() const {
      std::set<int64_t> all;
      for (int64_t i = 0; i < sizes[0] * sizes[1]; ++i)
        all.insert(first + i / sizes[1] * strides[0] +
                   i % sizes[1] * strides[1]);
      return all;
    }
  };
  auto pick = [&](int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(random);
  };
  auto sample = [&] {
    return Sample{
        {pick(1, 3), pick(1, 3)}, {pick(-8, 8), pick(-8, 8)}, pick(0, 12)};
  };
  for (int round = 0; round < 5 * thousand; ++round) {
    Sample a = sample(), b = sample();
    std::set<int64_t> one = a.places(), two = b.places();
    if (int64_t(one.size()) != a.sizes[0] * a.sizes[1]) {
      ASSERT_TRUE(a.view().mayRepeatElements());
    }
    one.merge(two);
    if (!two.empty()) {
      ASSERT_TRUE(a.view().mayOverlap(b.view()));
    }
  }
  Sample left{{4, 2}, {5, 1}, 0}, right{{4, 3}, {5, 1}, 2};
  EXPECT_FALSE(left.view().mayOverlap(right.view()));
  EXPECT_FALSE(right.view().mayRepeatElements());
}
