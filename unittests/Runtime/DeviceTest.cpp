//===- DeviceTest.cpp - What holds on every device ------------------------===//

#include "Support/Testing.h"

#include <numeric>
#include <thread>

using namespace disc_ral;
using namespace disc_ral::test;
using Floats = std::vector<float>;

static Type vectorType(uint32_t access = 0) {
  return Type::dense(DISC_RAL_F32, {dynamic}, access);
}

static void addOneToEachInput(Code &code) {
  for (size_t index = 0; index < code.program.inputs.size(); ++index) {
    auto data = code.receive<Vector>(index);
    code.launch(data.sizes[0], data.data());
  }
}

TEST_P(DeviceTest, OverlappingInputsStillAlias) {
  Program program({vectorType(kernelWrite), vectorType(kernelWrite)}, {},
                  addOneToEachInput);
  program.kernels = {addOneKernel()};
  Floats data = {0, 10, 20, 30, 40};
  start(program).run(0, Vector::dense(&data[1], {3}),
                     Vector::dense(&data[0], {3}));
  EXPECT_EQ(data, (Floats{1, 12, 22, 31, 40}));
}

TEST_P(DeviceTest, EmptyInputsAndResultsWork) {
  Program program({vectorType(kernelWrite)}, {vectorType()}, [](Code &code) {
    addOneToEachInput(code);
    Vector empty = code.alloc({0}, DISC_RAL_CALL_ALLOC_DEVICE);
    code.copy(empty, code.receive<Vector>(0));
    code.fill(empty, 1.0f);
    code.send(0, empty);
  });
  program.kernels = {addOneKernel()};
  Execution execution = start(program);
  execution.run(0, Vector::dense(nullptr, {0}));
  EXPECT_EQ(execution.result().value().sizes[0], 0);
}

TEST_P(DeviceTest, ResultsAliasInputsAndEachOtherAndOutliveTheContext) {
  Program program(
      {vectorType(kernelWrite)}, {vectorType(), vectorType(), vectorType()},
      [](Code &code) {
        addOneToEachInput(code);
        auto input = code.receive<Vector>(0);
        Vector fresh = code.alloc({3}, DISC_RAL_CALL_ALLOC_DEVICE);
        code.copy(fresh, input);
        code.send(0, Vector{input.allocated, input.aligned, 1, {2}, {1}});
        code.send(1, fresh);
        code.send(2, Vector{fresh.allocated, fresh.aligned, 2, {2}, {-2}});
        // Freed after it is sent, it must not be handed out again.
        code.dealloc(fresh.allocated);
        code.fill(code.alloc({3}, DISC_RAL_CALL_ALLOC_DEVICE), -1.0f);
      });
  program.kernels = {addOneKernel()};
  Floats data = {1, 2, 3};
  std::vector<Result> results;
  {
    Execution execution = start(program);
    execution.run(0, viewOf(data));
    results = {execution.result(0), execution.result(1), execution.result(2)};
    Floats other = {7, 8, 9};
    execution.run(0, viewOf(other));
  }
  EXPECT_EQ(results[0].value().data, &data[1]);
  EXPECT_EQ(disc_ral_result_aliased_input(results[0].get()), 0);
  EXPECT_EQ(disc_ral_result_aliased_input(results[1].get()), -1);
  EXPECT_EQ(elementsOf(results[1].memref<float, 1>()), (Floats{2, 3, 4}));
  results[1].memref<float, 1>()(0) = 50;
  EXPECT_EQ(elementsOf(results[2].memref<float, 1>()), (Floats{4, 50}));
}

TEST_P(DeviceTest, AResultFedBackAsAnInputStaysAlive) {
  bool first = true;
  Program program({vectorType(kernelWrite)}, {vectorType()}, [&](Code &code) {
    Vector fresh = code.alloc({2});
    code.fill(fresh, first ? 5.0f : -1.0f);
    addOneToEachInput(code);
    code.send(0, std::exchange(first, false) ? fresh : code.receive<Vector>(0));
  });
  program.kernels = {addOneKernel()};
  Execution execution = start(program);
  Floats seed(2);
  execution.run(0, viewOf(seed));
  for (int i = 0; i < 3; ++i)
    execution.run(0, *disc_ral_result_value(
                         disc_ral_execution_result(execution.get(), 0)));
  EXPECT_EQ(elementsOf(execution.result().memref<float, 1>()), (Floats{8, 8}));
}

TEST_P(DeviceTest, EachModuleHasItsOwnGlobalsAndAResultIsACopy) {
  static const float initial[] = {1, 2};
  Program program({}, {vectorType(), vectorType()}, [](Code &code) {
    for (int32_t index : {0, 1}) {
      float *data = nullptr;
      code.call(DISC_RAL_CALL_GET_GLOBAL, index, Code::Slot{&data});
      code.launch(2, data);
      code.send(index, Vector::dense(data, {2}));
    }
  });
  program.kernels = {addOneKernel()};
  program.globals = {
      {sizeof(disc_ral_global_t), DISC_RAL_MEMORY_DEVICE, 8, 4, initial, "a"},
      {sizeof(disc_ral_global_t), DISC_RAL_MEMORY_MANAGED, 8, 1024, nullptr,
       "b"}};
  Context context(GetParam());
  Execution execution(load(context, program));
  execution.run(0);
  Result earlier = execution.result(0);
  execution.run(0);
  EXPECT_EQ(elementsOf(earlier.memref<float, 1>()), (Floats{2, 3}));
  EXPECT_EQ(elementsOf(execution.result(0).memref<float, 1>()), (Floats{3, 4}));
  EXPECT_EQ(elementsOf(execution.result(1).memref<float, 1>()), (Floats{2, 2}));

  Program again({}, program.results, program.body);
  again.kernels = program.kernels;
  again.globals = program.globals;
  Execution other(load(context, again));
  other.run(0);
  EXPECT_EQ(elementsOf(other.result(0).memref<float, 1>()), (Floats{2, 3}));
}

TEST_P(DeviceTest, AnImpossibleAllocationStopsTheRunAndTheContextRecovers) {
  Program program({vectorType(kernelWrite), Type::scalar(DISC_RAL_I64)}, {},
                  [](Code &code) {
                    code.allocBytes(64, DISC_RAL_CALL_ALLOC_MANAGED);
                    code.allocBytes(code.receive<int64_t>(1),
                                    DISC_RAL_CALL_ALLOC_DEVICE);
                    code.launch(1, code.receive<Vector>(0).data());
                  });
  program.kernels = {addOneKernel()};
  Execution execution = start(program);
  Floats data = {0};
  EXPECT_ERROR(execution.run(0, viewOf(data), int64_t(1) << 60),
               "test.mlir:2:3: cannot allocate 1152921504606846976 bytes");
  EXPECT_ERROR(execution.run(0, viewOf(data), INT64_MAX), "cannot allocate");
  EXPECT_ERROR(execution.run(0, viewOf(data), int64_t(-1)),
               "negative or whose size overflows");
  EXPECT_EQ(data[0], 0);
  execution.run(0, viewOf(data), int64_t(0));
  EXPECT_EQ(data[0], 1);
}

TEST_P(DeviceTest, LaunchGeometryIsChecked) {
  Code::Dim3 grid, block;
  int32_t kernel = 0, shared = 0;
  Program program({vectorType(kernelWrite)}, {}, [&](Code &code) {
    code.launchWith(kernel, grid, block, shared,
                    code.receive<Vector>(0).data());
  });
  program.kernels = {addOneKernel(), addOneKernel()};
  program.kernels[1].symbol = "fixed";
  program.kernels[1].requiredBlockX = 32;
  Execution execution = start(program);
  Floats data = {0};
  auto attempt = [&](Code::Dim3 newGrid, Code::Dim3 newBlock) {
    grid = newGrid;
    block = newBlock;
    return errorOf([&] { execution.run(0, viewOf(data)); });
  };

  EXPECT_EQ(attempt({1, 0, 1}, {1, 1, 1}), "no error");
  EXPECT_EQ(attempt({1, 1, 1}, {1, 1, 0}), "no error");
  EXPECT_EQ(attempt({1, 65536, 1}, {1, 1, 1}),
            "test.mlir:2:3: cannot launch kernel 'kernels::addOne': grid size "
            "y is 65536, over the limit of 65535");
  EXPECT_CONTAINS(attempt({int64_t(1) << 32, 1, 1}, {1, 1, 1}),
                  "limit of 2147483647");
  EXPECT_CONTAINS(attempt({1, 1, 1}, {1025, 1, 1}),
                  "x is 1025, over the limit of 1024");
  EXPECT_CONTAINS(attempt({1, 1, 1}, {1, 1, 65}),
                  "z is 65, over the limit of 64");
  EXPECT_CONTAINS(attempt({1, 1, 1}, {32, 32, 2}),
                  "2048 threads, over the limit of 1024");
  EXPECT_CONTAINS(attempt({0, -1, 1}, {1, 1, 1}), "grid size y is negative");
  shared = 1 << 20;
  EXPECT_CONTAINS(attempt({1, 1, 1}, {1, 1, 1}),
                  "shared memory are over the limit");
  shared = 0;
  kernel = 1;
  EXPECT_CONTAINS(attempt({1, 1, 1}, {16, 1, 1}), "the kernel requires 32");
  EXPECT_EQ(data[0], 0);
  EXPECT_EQ(attempt({1, 65535, 1}, {32, 1, 1}), "no error");
  EXPECT_EQ(attempt({1, 1, 1}, {32, 32, 1}), "no error");
  EXPECT_EQ(data[0], 2);
}

/// A random view of a 6x6x6 buffer: its axes permuted, stepped or reversed.
template <typename T>
static MemRef<T, 3> randomView(T *base, const Code::Dim3 &sizes,
                               std::mt19937_64 &random) {
  MemRef<T, 3> view{base, base, 0, sizes, {36, 6, 1}};
  if (random() % 3 == 0)
    return MemRef<T, 3>::dense(base, sizes);
  std::shuffle(view.strides.begin(), view.strides.end(), random);
  for (int axis = 0; axis < 3; ++axis) {
    if (sizes[axis] <= 3 && random() % 2)
      view.strides[axis] *= 2;
    if (random() % 4 == 0) {
      view.offset += (sizes[axis] - 1) * view.strides[axis];
      view.strides[axis] *= -1;
    }
  }
  return view;
}

template <typename T>
static void checkRandomCopiesAndFills(Code &code, T value) {
  std::mt19937_64 random = makeRandom(sizeof(T));
  const char *kinds[] = {DISC_RAL_CALL_ALLOC_HOST, DISC_RAL_CALL_ALLOC_DEVICE,
                         DISC_RAL_CALL_ALLOC_MANAGED};
  for (int round = 0; round < 90; ++round) {
    std::vector<T> source(216), expected(216), actual(216);
    std::iota(source.begin(), source.end(), 1);
    auto whole = [](std::vector<T> &data) {
      return MemRef<T, 1>::dense(data.data(), {216});
    };
    auto from = code.alloc<1, T>({216}, kinds[round % 3]);
    auto to = code.alloc<1, T>({216}, kinds[round / 3 % 3]);
    code.copy(from, whole(source));
    code.fill(to, T(0));

    Code::Dim3 sizes = {int64_t(1 + random() % 6), int64_t(1 + random() % 6),
                        int64_t(1 + random() % 6)};
    MemRef<T, 3> toView = randomView(to.data(), sizes, random),
                 fromView = randomView(from.data(), sizes, random);
    bool filling = round % 2;
    filling ? code.fill(toView, value) : code.copy(toView, fromView);
    code.copy(whole(actual), to);
    code.dealloc(from.allocated);
    code.dealloc(to.allocated);

    toView.aligned = expected.data();
    fromView.aligned = source.data();
    for (int i = 0; i < sizes[0]; ++i)
      for (int j = 0; j < sizes[1]; ++j)
        for (int k = 0; k < sizes[2]; ++k)
          toView(i, j, k) = filling ? value : fromView(i, j, k);
    ASSERT_EQ(actual, expected) << "round " << round << ", size " << sizeof(T);
  }
}

TEST_P(DeviceTest, StridedCopiesAndFillsTouchTheRightElements) {
  Program program({}, {}, [](Code &code) {
    checkRandomCopiesAndFills<uint8_t>(code, 0xab);
    checkRandomCopiesAndFills<uint16_t>(code, 0x1234);
    checkRandomCopiesAndFills<uint32_t>(code, 0x12345678);
    checkRandomCopiesAndFills<uint64_t>(code, 0x123456789abcdef0);
  });
  start(program).run(0);
}

TEST_P(DeviceTest, ACopyNeedsEqualShapes) {
  Program program({}, {}, [](Code &code) {
    code.copy(code.alloc<2>({2, 3}, DISC_RAL_CALL_ALLOC_DEVICE),
              code.alloc<2>({3, 2}));
  });
  EXPECT_ERROR(start(program).run(0),
               "test.mlir:2:3: cannot copy shape 3x2 to shape 2x3");
}

TEST_P(DeviceTest, KernelsSeeRegisteredHostMemory) {
  Floats seen;
  Program program({}, {}, [&](Code &code) {
    Vector data = code.alloc({4});
    code.fill(data, 1.0f);
    Vector front{data.allocated, data.aligned, 0, {3}, {1}},
        back{data.allocated, data.aligned, 2, {2}, {1}};
    code.callOnView(DISC_RAL_CALL_HOST_REGISTER, front);
    code.callOnView(DISC_RAL_CALL_HOST_REGISTER, back);
    code.launch(4, data.data());
    code.callOnView(DISC_RAL_CALL_HOST_UNREGISTER, front);
    code.launch(2, back.data());
    code.callOnView(DISC_RAL_CALL_HOST_UNREGISTER, back);
    seen = elementsOf(data);

    // Freeing ends one registration, and the end of the run the other.
    code.callOnView(DISC_RAL_CALL_HOST_REGISTER, data);
    code.launch(4, data.data());
    code.dealloc(data.allocated);
    code.callOnView(DISC_RAL_CALL_HOST_REGISTER, code.alloc({4}));
    code.callOnView(DISC_RAL_CALL_HOST_REGISTER,
                    code.alloc({4}, DISC_RAL_CALL_ALLOC_MANAGED));
  });
  program.kernels = {addOneKernel()};
  start(program).run(0);
  EXPECT_EQ(seen, (Floats{2, 2, 3, 3}));
}

TEST_P(DeviceTest, ThreadsShareAModule) {
  Program program({vectorType(kernelWrite)}, {}, [](Code &code) {
    code.dealloc(code.allocBytes(100, DISC_RAL_CALL_ALLOC_DEVICE));
    addOneToEachInput(code);
  });
  program.kernels = {addOneKernel()};
  Module module = load(Context(GetParam()), program);
  // Large enough to be spread over the CPU's pool.
  size_t size = GetParam() == DISC_RAL_DEVICE_CPU ? 30000 : 30;
  std::vector<Floats> data(4, Floats(size));
  std::vector<std::thread> threads;
  threads.reserve(data.size());
  for (Floats &mine : data)
    threads.emplace_back([&] {
      Execution execution(module);
      for (int i = 0; i < 50; ++i)
        execution.run(0, viewOf(mine));
    });
  for (std::thread &thread : threads)
    thread.join();
  EXPECT_EQ(data, std::vector<Floats>(4, Floats(size, 50)));
}
