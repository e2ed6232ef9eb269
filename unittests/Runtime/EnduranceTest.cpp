//===- EnduranceTest.cpp - Memory stays flat in a long life ---------------===//

#include "Support/Testing.h"

#include <optional>

using namespace disc_ral;
using namespace disc_ral::test;

/// Runs `cycle` `count` times, after a few that fill the caches.
static void expectFlat(int count, const std::function<void(int)> &cycle) {
  for (int index = 0; index < 100; ++index)
    cycle(index);
  Footprint before = Footprint::measure();
  for (int index = 0; index < count; ++index)
    cycle(index);
  Footprint after = Footprint::measure();
  EXPECT_EQ(after.objects, before.objects);
  EXPECT_EQ(after.libraries, before.libraries);
  EXPECT_EQ(after.files, before.files);
  // `malloc` counts its own small caches as in use.
  EXPECT_LT(after.heapBytes - before.heapBytes, 16 << 10);
  EXPECT_LT(after.residentBytes - before.residentBytes, 1 << 20);
}

/// Returns `size` ones. It leaves a buffer for the runtime to free, and fails
/// if `size` is zero.
static void makeOnes(Code &code) {
  auto size = code.receive<int64_t>(0);
  code.allocBytes(100 * size);
  Vector ones = code.alloc({size}, DISC_RAL_CALL_ALLOC_DEVICE);
  code.fill(ones, 0.0f);
  code.launch(size, ones.data());
  if (size == 0)
    code.call(DISC_RAL_CALL_ASSERT_FAILED, &"empty"[0]);
  code.send(0, ones);
}

TEST_P(DeviceTest, AMillionExecutionsLeaveMemoryFlat) {
  Program program({Type::scalar(DISC_RAL_I64)},
                  {Type::dense(DISC_RAL_F32, {dynamic})}, makeOnes);
  program.kernels = {addOneKernel()};
  Module module = load(Context(GetParam()), program);
  std::optional<Execution> execution;
  std::optional<Result> kept;
  int wrong = 0;
  // The stand-in makes several system calls for each operation.
  int count = GetParam() == DISC_RAL_DEVICE_CPU ? million : million / 100;
  expectFlat(count, [&](int index) {
    if (index % 4 == 0)
      execution.emplace(module);
    int64_t size = index % 50;
    if (size == 0) {
      EXPECT_ERROR(execution->run(0, size), "assertion failed: empty");
      return;
    }
    execution->run(0, size);
    kept = execution->result();
    wrong += kept->memref<float, 1>()(size - 1) != 1;
  });
  EXPECT_EQ(wrong, 0);
}

TEST_P(DeviceTest, AThousandContextsLeaveMemoryFlat) {
  static const float initial = 5;
  Program program({Type::scalar(DISC_RAL_I64)},
                  {Type::dense(DISC_RAL_F32, {dynamic})}, makeOnes);
  program.kernels = {addOneKernel()};
  // Enough for a thread of the pool.
  program.kernels[0].plan = [](const disc_ral_cpu_launch_t *launch,
                               disc_ral_cpu_plan_t *plan) {
    *plan = {sizeof(*plan), launch->grid[0], 64, 100000};
  };
  program.globals = {
      {sizeof(disc_ral_global_t), DISC_RAL_MEMORY_DEVICE, 4, 4, &initial, "g"}};
  const disc_ral_module_descriptor_t &descriptor = program.build();
  auto options = Context::optionsFor(GetParam());
  options.threads = 2;
  expectFlat(thousand, [&](int) {
    Context context(options);
    context.loadLibrary(DISC_RAL_HANDLER_LIBRARY);
    Execution execution{Module(context, descriptor)};
    execution.run(0, int64_t(8));
    EXPECT_EQ((execution.result().memref<float, 1>()(7)), 1);
  });
}

TEST_F(RuntimeTest, AThousandLoadsLeaveMemoryFlatAndNoStaleName) {
  Context context(DISC_RAL_DEVICE_CPU);
  std::string called;
  registerHandler(context.get(), "first", "cpu", [&] { called += "f"; });
  registerHandler(context.get(), "other", "cpu", [&] { called += "o"; });
  const void *previous = nullptr;
  int sameAddress = 0;
  expectFlat(thousand, [&](int index) {
    Module module(context,
                  index % 2 ? DISC_RAL_FIRST_CALLER : DISC_RAL_OTHER_CALLER);
    const void *address = disc_ral_module_entry(module.get(), 0);
    sameAddress += address == std::exchange(previous, address);
    called.clear();
    Execution(module).run(0);
    EXPECT_EQ(called, index % 2 ? "ff" : "oo");
  });
  EXPECT_GT(sameAddress, thousand / 2);
}
