//===- ExecutionTest.cpp - Inputs, ownership and errors -------------------===//

#include "Support/Testing.h"

#include <map>

using namespace disc_ral;
using namespace disc_ral::test;
using ExecutionTest = RuntimeTest;

TEST_F(ExecutionTest, WrongInputsAreNamed) {
  Program program(
      {Type::scalar(DISC_RAL_I32), Type::dense(DISC_RAL_F32, {2, dynamic})}, {},
      [](Code &) {});
  Execution execution = start(program);
  float data[8] = {};
  Matrix good = Matrix::dense(data, {2, 3});
  EXPECT_EQ(errorOf([&] { execution.run(0, 1, Matrix::dense(data, {3, 2})); }),
            "test.mlir:1:1: argument 1 of 'main': expected TYPE, got "
            "memref<3x2xf32>");
  EXPECT_ERROR(execution.run(0, 1), "'main' takes 2 arguments, but got 1");
  EXPECT_ERROR(execution.run(0, 1.0, good),
               "argument 0 of 'main': expected TYPE, got f64");
  EXPECT_ERROR(execution.run(0, 1, Vector::dense(data, {6})),
               "got memref<6xf32>");
  EXPECT_ERROR(execution.run(0, 1, MemRef<int32_t, 2>::dense(nullptr, {2, 3})),
               "got memref<2x3xi32>");
  EXPECT_ERROR(execution.run(0, 1, Matrix{data, data, 0, {2, 3}, {1, 2}}),
               "with strides [1, 2] instead of row-major");
  EXPECT_ERROR(execution.run(0, 1, Matrix::dense(data, {2, -1})),
               "negative or too large");
  EXPECT_ERROR(execution.run(0, 1, Matrix::dense(data, {2, INT64_MAX})),
               "negative or too large");
  EXPECT_ERROR(execution.run(0, 1, Matrix::dense(nullptr, {2, 3})),
               "got a null pointer");
  disc_ral_value_t misaligned = valueOf(good);
  misaligned.data = reinterpret_cast<char *>(data) + 1;
  EXPECT_ERROR(execution.run(0, 1, misaligned), "not a multiple of 4");
  EXPECT_ERROR(execution.run(1), "no entry with index 1");
  EXPECT_ERROR(execution.run(0, 1, good), "no error");
}

TEST_F(ExecutionTest, TheProgramSeesItsStaticLayout) {
  Matrix seen = {};
  Program program({Type::strided(DISC_RAL_F32, {dynamic, dynamic}, {4, 1}, 5)},
                  {}, [&](Code &code) { seen = code.receive<Matrix>(0); });
  Execution execution = start(program);
  float storage[16] = {};
  float *data = storage + 8;
  execution.run(0, Matrix{data, data, 0, {1, 3}, {99, 1}});
  EXPECT_EQ(seen.offset, 5);
  EXPECT_EQ(seen.data(), data);
  EXPECT_EQ(seen.strides, (Matrix::Shape{4, 1}));
  execution.run(0, Matrix{data, data, 0, {2, 0}, {7, 7}});
  EXPECT_EQ(seen.strides, (Matrix::Shape{4, 1}));
  EXPECT_ERROR(execution.run(0, Matrix::dense(data, {2, 3})),
               "with strides [3, 1] instead of [4, 1]");
}

TEST_F(ExecutionTest, ScalarsAndRankZeroMemRefsPassThrough) {
  std::vector<Type> types = {Type::scalar(DISC_RAL_I1),
                             Type::scalar(DISC_RAL_F64),
                             Type::dense(DISC_RAL_I16, {})};
  using Cell = MemRef<int16_t, 0>;
  Program program(types, types, [](Code &code) {
    code.send(0, code.receive<bool>(0));
    code.send(1, code.receive<double>(1));
    code.send(2, code.receive<Cell>(2));
  });
  Execution execution = start(program);
  int16_t cell = -7;
  execution.run(0, true, 0.25, Cell::dense(&cell, {}));
  EXPECT_TRUE(execution.result(0).scalar<bool>());
  EXPECT_EQ(execution.result(1).scalar<double>(), 0.25);
  EXPECT_EQ((execution.result(2).memref<int16_t, 0>()()), -7);
  EXPECT_ERROR(execution.result(1).scalar<float>(), "another element type");
  EXPECT_ERROR(execution.result(3), "no result 3");
}

TEST_F(ExecutionTest, ProgramsThatBreakTheRulesFail) {
  Program program({Type::dense(DISC_RAL_F32, {1})},
                  {Type::scalar(DISC_RAL_I32)}, {});
  Execution execution = start(program);
  float input = 0;
  auto attempt = [&](std::function<void(Code &)> body) {
    program.body = std::move(body);
    std::string error =
        errorOf([&] { execution.run(0, Vector::dense(&input, {1})); });
    EXPECT_EQ(disc_ral_execution_result(execution.get(), 0), nullptr);
    return error;
  };
  EXPECT_EQ(attempt([](Code &code) {
              code.dealloc(code.receive<Vector>(0).allocated);
            }),
            "test.mlir:2:3: cannot deallocate argument 0 of 'main': the caller "
            "owns it");
  EXPECT_CONTAINS(attempt([](Code &code) {
                    float *data = code.allocBytes(4);
                    code.dealloc(data);
                    code.dealloc(data);
                  }),
                  "deallocated already");
  EXPECT_CONTAINS(attempt([](Code &code) { code.dealloc(&code); }),
                  "did not allocate");
  EXPECT_CONTAINS(attempt([](Code &code) {
                    code.allocBytes(4, DISC_RAL_CALL_ALLOC_HOST, 3);
                  }),
                  "not a power of two");
  EXPECT_CONTAINS(attempt([](Code &code) { code.launch(1); }), "no kernel 0");
  EXPECT_CONTAINS(attempt([](Code &) {}), "without sending result 0");
  EXPECT_CONTAINS(attempt([](Code &) { throw Code::Return{9}; }),
                  "failed with status 9");
  EXPECT_CONTAINS(attempt([](Code &code) {
                    code.call("ral_recv_input___cpu___pvoid_i64___f32",
                              int64_t(4), 0.0f);
                  }),
                  "cannot receive input 4");
  EXPECT_CONTAINS(attempt([](Code &code) {
                    code.call("ral_send_output___cpu___pvoid_i64_f32___void",
                              int64_t(0), 0.0f);
                  }),
                  "cannot send result 0 as f32");
  EXPECT_CONTAINS(attempt([&](Code &) { execution.run(0); }),
                  "running already");
  const char *message = "too big";
  EXPECT_EQ(attempt([&](Code &code) {
              code.call(DISC_RAL_CALL_ASSERT_FAILED, message);
            }),
            "test.mlir:2:3: assertion failed: too big");
}

TEST_F(ExecutionTest, ForeignMemoryIsFreedButOursIsNotFreedTwice) {
  bool freedForeign = false;
  Program program({}, {}, [&](Code &code) {
    code.dealloc(std::malloc(16));
    freedForeign = true;
    float *data = code.allocBytes(4);
    code.dealloc(data);
    code.dealloc(data);
  });
  program.flags = DISC_RAL_MODULE_FOREIGN_MEMORY;
  EXPECT_ERROR(start(program).run(0), "deallocated already");
  EXPECT_TRUE(freedForeign);
}

TEST_F(ExecutionTest, LiveAllocationsAreAlignedAndDistinct) {
  Program program({}, {}, [](Code &code) {
    std::mt19937_64 random = makeRandom();
    std::vector<std::pair<uint8_t *, int64_t>> live;
    for (int step = 0; step < 20000; ++step) {
      if (live.empty() || random() % 9 < 5) {
        int64_t bytes = random() % 700, alignment = 1 << random() % 13;
        auto *data = code.allocBytes<uint8_t>(bytes, DISC_RAL_CALL_ALLOC_HOST,
                                              alignment);
        ASSERT_EQ(reinterpret_cast<uintptr_t>(data) %
                      std::max<int64_t>(alignment, 64),
                  0u);
        std::fill_n(data, bytes, uint8_t(bytes));
        live.emplace_back(data, bytes);
        continue;
      }
      std::swap(live[random() % live.size()], live.back());
      auto [data, bytes] = live.back();
      ASSERT_EQ(std::count(data, data + bytes, uint8_t(bytes)), bytes);
      code.dealloc(data);
      live.pop_back();
    }
  });
  start(program).run(0);
}

TEST_F(ExecutionTest, ARepeatedRunDoesNotTouchTheHeap) {
  const char *name = "nothing___cpu___pvoid___void", *format = "%d";
  Type vector = Type::dense(DISC_RAL_F32, {dynamic});
  Program program({vector}, {vector}, [&](Code &code) {
    auto input = code.receive<Vector>(0);
    Vector output = code.alloc(input.sizes);
    code.copy(output, input);
    code.dealloc(code.allocBytes(1000));
    code.launch(1, output.data());
    code.launch(output.sizes[0], output.data());
    code.call(name);
    code.call(DISC_RAL_CALL_PRINTF, format, static_cast<const char *>("i"),
              &input.offset);
    code.send(0, output);
  });
  program.imports = {name};
  program.kernels = {addOneKernel()};
  auto options = Context::optionsFor(DISC_RAL_DEVICE_CPU);
  options.print = [](void *, const char *, size_t) {};
  Context context(options);
  registerHandler(context, "nothing", "cpu", [] {});
  Execution execution(load(context, program));
  std::vector<float> data(50000);
  execution.run(0, viewOf(data));
  long before = countHeapAllocations();
  for (int i = 0; i < 10; ++i)
    execution.run(0, viewOf(data));
  EXPECT_EQ(countHeapAllocations(), before);
  EXPECT_EQ((execution.result().memref<float, 1>()(0)), 2);
}

TEST_F(ExecutionTest, AReplacedAllocatorGetsEverythingBack) {
  using Live = std::map<void *, size_t>;
  Live live;
  disc_ral_allocator_t allocator = {sizeof(allocator), 0, &live, nullptr,
                                    nullptr};
  allocator.allocate = [](void *user, int32_t, size_t bytes,
                          size_t alignment) -> void * {
    void *data = nullptr;
    if (bytes > 1000 || posix_memalign(&data, alignment, bytes) != 0)
      return nullptr;
    static_cast<Live *>(user)->emplace(data, bytes);
    return data;
  };
  allocator.deallocate = [](void *user, int32_t, void *data, size_t bytes) {
    EXPECT_EQ(static_cast<Live *>(user)->extract(data).mapped(), bytes);
    std::free(data);
  };
  auto options = Context::optionsFor(DISC_RAL_DEVICE_CPU);
  options.allocator = &allocator;
  Program program({Type::scalar(DISC_RAL_I64)},
                  {Type::dense(DISC_RAL_F32, {3})}, [](Code &code) {
                    code.send(0, code.alloc({3}));
                    code.allocBytes(code.receive<int64_t>(0),
                                    DISC_RAL_CALL_ALLOC_DEVICE);
                  });

  std::optional<Result> result;
  {
    Execution execution(load(Context(options), program));
    EXPECT_ERROR(execution.run(0, int64_t(2000)), "cannot allocate 2000 bytes");
    EXPECT_TRUE(live.empty());
    execution.run(0, int64_t(20));
    result = execution.result();
  }
  EXPECT_EQ(live, (Live{{result->value().data, 12}}));
  result.reset();
  EXPECT_TRUE(live.empty());
}

TEST_F(ExecutionTest, OptionsAreCheckedAndMayBeOlderOrNewer) {
  auto options = Context::optionsFor(DISC_RAL_DEVICE_CPU);
  options.threads = -1;
  EXPECT_ERROR(Context(options), "thread count");
  options.struct_size = offsetof(disc_ral_context_options_t, threads);
  EXPECT_ERROR(Context(options), "no error");
  options.struct_size = 0;
  EXPECT_ERROR(Context(options), "struct_size");
  disc_ral_context_options_t newer[2] = {Context::optionsFor(7)};
  newer[0].struct_size = sizeof(newer);
  EXPECT_ERROR(Context(newer[0]), "unknown device 7");
  EXPECT_ERROR(check(disc_ral_context_create(nullptr, nullptr)),
               "'context' is null");
}
