//===- ThreadsTest.cpp - Sixteen threads on one context -------------------===//

#include "Support/Testing.h"
#include "disc-ral-c/observer.h"

#include <atomic>
#include <mutex>
#include <optional>
#include <thread>

using namespace disc_ral;
using namespace disc_ral::test;
using runtime::concat;

static constexpr int numThreads = 16, numRounds = 12;
static constexpr char countName[] = "count___cpu___pvoid___void";

static void inParallel(const std::function<void(int)> &body) {
  std::atomic<int> waiting{numThreads};
  std::vector<std::thread> threads(numThreads);
  for (int index = 0; index < numThreads; ++index)
    threads[index] = std::thread([&, index] {
      for (--waiting; waiting != 0;)
        std::this_thread::yield();
      EXPECT_EQ(errorOf([&] { body(index); }), "no error");
    });
  for (std::thread &thread : threads)
    thread.join();
}

/// Returns its input plus one, or fails if the second argument says so.
static void addOneToCopy(Code &code) {
  auto input = code.receive<Vector>(0);
  Vector result = code.alloc(input.sizes, DISC_RAL_CALL_ALLOC_DEVICE);
  int64_t copied = code.async({}, [&] { code.copy(result, input); });
  code.async({copied}, [&] { code.launch(input.sizes[0], result.data()); });
  Vector pinned = code.alloc({1});
  code.callOnView(DISC_RAL_CALL_HOST_REGISTER, pinned);
  code.fill(pinned, 0.0f);
  code.launch(1, pinned.data());
  code.dealloc(pinned.allocated);
  code.call(countName);
  // By a name that is not in the table.
  code.call("count______pvoid___void");
  code.call(DISC_RAL_CALL_PRINTF, &"."[0], &""[0], nullptr);
  if (code.receive<bool>(1))
    code.call(DISC_RAL_CALL_ASSERT_FAILED, &"on purpose"[0]);
  code.send(0, result);
}

TEST_P(DeviceTest, SixteenThreadsShareAContext) {
  Program program({Type::dense(DISC_RAL_F32, {dynamic}, kernelRead),
                   Type::scalar(DISC_RAL_I1)},
                  {Type::dense(DISC_RAL_F32, {dynamic})}, addOneToCopy);
  program.imports = {countName};
  program.kernels = {addOneKernel()};
  program.kernels[0].plan = [](const disc_ral_cpu_launch_t *launch,
                               disc_ral_cpu_plan_t *plan) {
    *plan = {sizeof(*plan), launch->grid[0], 64, 5000};
  };
  const disc_ral_module_descriptor_t &descriptor = program.build();

  // The sink has no lock of its own.
  std::string printed;
  auto options = Context::optionsFor(GetParam());
  options.threads = 4;
  options.print_user_data = &printed;
  options.print = [](void *printed, const char *text, size_t size) {
    static_cast<std::string *>(printed)->append(text, size);
  };
  Context context(options);
  std::atomic<int> mostCalls{0};
  registerHandler(context.get(), "count", "cpu", [&](Call call) {
    constexpr auto relaxed = std::memory_order_relaxed;
    int calls = call.state<std::atomic<int>>().fetch_add(1, relaxed) + 1;
    if (calls == 4 * numThreads * numRounds)
      mostCalls = calls;
  });
  Module shared(context, descriptor);

  // Each result is read and released by whichever thread comes next.
  std::mutex mutex;
  std::optional<Result> handedOver;
  inParallel([&](int thread) {
    std::vector<float> input(200 + thread, thread);
    for (int round = 0; round < numRounds; ++round) {
      Execution execution = round % 3 ? Execution(shared)
                                      : Execution(Module(context, descriptor));
      disc_ral_observer_t observer = {sizeof(observer)};
      if (round % 4 == 0)
        check(disc_ral_execution_observe(execution.get(), &observer));
      EXPECT_ERROR(execution.run(0, viewOf(input), true), "on purpose");
      execution.run(0, viewOf(input), false);
      registerHandler(context.get(), concat("h", thread, "r", round).c_str(),
                      "cpu", [] {});
      if (round % 5 == 0)
        disc_ral_context_trim(context.get());

      std::optional<Result> result = execution.result();
      {
        std::lock_guard lock(mutex);
        result.swap(handedOver);
      }
      if (!result)
        continue;
      std::vector<float> got = elementsOf(result->memref<float, 1>());
      EXPECT_EQ(got, std::vector<float>(got.size(), got.size() - 199));
    }
  });
  EXPECT_EQ(printed, std::string(2 * numThreads * numRounds, '.'));
  EXPECT_EQ(mostCalls, 4 * numThreads * numRounds);
}

TEST_F(RuntimeTest, SixteenThreadsLoadFilesIntoOneContext) {
  Context context(DISC_RAL_DEVICE_CPU);
  inParallel([&](int thread) {
    for (int round = 0; round < numRounds; ++round) {
      context.loadLibrary(DISC_RAL_HANDLER_LIBRARY);
      Execution execution(Module(context, thread % 2
                                              ? DISC_RAL_COUNTER_BUNDLE
                                              : DISC_RAL_EXTERNAL_BUNDLE));
      execution.run(0);
      EXPECT_EQ((execution.result().memref<int32_t, 0>()()),
                thread % 2 ? 1 : 100);
    }
  });
}

TEST_P(DeviceTest, TheLastOfSixteenThreadsEndsTheContext) {
  Program program({}, {Type::dense(DISC_RAL_F32, {1})}, [](Code &code) {
    Vector one = code.alloc({1}, DISC_RAL_CALL_ALLOC_DEVICE);
    code.fill(one, 1.0f);
    code.send(0, one);
  });
  const disc_ral_module_descriptor_t &descriptor = program.build();
  std::vector<std::optional<Module>> modules(numThreads);
  {
    // The first load opens the GPU.
    Context context(DISC_RAL_DEVICE_AUTO);
    disc_ral_module_descriptor_t only = descriptor;
    only.num_devices = GetParam() == DISC_RAL_DEVICE_CPU ? 1 : 2;
    inParallel([&](int thread) {
      EXPECT_EQ(Module(context, only).device(), GetParam());
      modules[thread].emplace(context, descriptor);
    });
  }
  inParallel([&](int thread) {
    std::optional<Execution> execution(*modules[thread]);
    modules[thread].reset();
    execution->run(0);
    Result result = execution->result();
    execution.reset();
    EXPECT_EQ((result.memref<float, 1>()(0)), 1);
  });
}
