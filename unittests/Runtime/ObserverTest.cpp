//===- ObserverTest.cpp - The observer's C API, on every device -----------===//

#include "disc-ral-c/observer.h"
#include "Support/Testing.h"

#include <thread>

#ifdef DISC_RAL_HAS_STANDIN
#include <cuda.h>
#endif

using namespace disc_ral;
using namespace disc_ral::test;
using disc_ral::runtime::concat;
using Floats = std::vector<float>;

namespace {
/// Each callback gets the event, and returns the observer's status.
struct Observer {
  using Callback =
      std::function<int32_t(disc_ral_execution_t *, const disc_ral_event_t &)>;

  void attachTo(const Execution &execution) {
    disc_ral_observer_t observer = {sizeof(observer), this,
                                    relay<&Observer::before>,
                                    relay<&Observer::after>};
    check(disc_ral_execution_observe(execution.get(), &observer));
  }
  template <Callback Observer::*Member>
  static int32_t relay(void *self, disc_ral_execution_t *execution,
                       const disc_ral_event_t *event) {
    Callback &callback = static_cast<Observer *>(self)->*Member;
    return callback ? callback(execution, *event) : 0;
  }

  Callback before, after;
};
} // namespace

static constexpr char twice[] = "twice___cpu___pvoid_m1df32_f32___f32";

static Type writtenVector() {
  return Type::dense(DISC_RAL_F32, {dynamic}, kernelWrite);
}

TEST_P(DeviceTest, AnObserverHearsOfItsOwnExecutionOnly) {
  Program program({writtenVector()}, {}, [](Code &code) {
    Vector data = code.receive<Vector>(0);
    code.fill(data, 1.0f);
    code.async({}, [&] { code.launch(2, data.data()); });
    code.copy(code.alloc({2}), data);
  });
  program.kernels = {addOneKernel()};
  Module module = load(Context(GetParam()), program);
  Execution observed(module), other(module);

  std::string log;
  Observer observer;
  observer.before = [&](disc_ral_execution_t *, const disc_ral_event_t &event) {
    log += concat("<", event.kind);
    EXPECT_STREQ(event.location, "test.mlir:2:3");
    if (event.kernel) {
      EXPECT_EQ(event.grid[0], 2);
      // As in a bundle from before kernels had signatures.
      EXPECT_EQ(event.num_operands, -1);
    }
    return 0;
  };
  observer.after = [&](disc_ral_execution_t *, const disc_ral_event_t &) {
    log += ">";
    return 0;
  };
  observer.attachTo(observed);
  Floats data(2);
  other.run(0, viewOf(data));
  EXPECT_EQ(log, "");
  data = {0, 0};
  observed.run(0, viewOf(data));
  EXPECT_EQ(log, "<4><1><3>");
  EXPECT_EQ(data, (Floats{2, 2}));

  check(disc_ral_execution_observe(observed.get(), nullptr));
  observed.run(0, viewOf(data));
  EXPECT_EQ(log, "<4><1><3>");
}

TEST_P(DeviceTest, AnObserverSeesADispatchsValuesWhereverTheyAre) {
  Program program({writtenVector()}, {}, [](Code &code) {
    Vector data = code.receive<Vector>(0);
    float factor = 4, result = 0;
    code.launch(2, data.data());
    code.call(twice, data, factor, Code::Slot{&result});
    // A name from outside the module's table.
    void *args[] = {&code.execution, &data.allocated, &data.aligned,
                    &data.offset,    &data.sizes[0],  &data.strides[0],
                    &factor,         &result};
    EXPECT_EQ(disc_ral_call(code.execution, twice, args), 0);
  });
  program.kernels = {addOneKernel()};
  program.imports = {twice};
  Context context(GetParam());
  registerHandler(context.get(), "twice", "cpu",
                  [](Vector, float factor) { return 2 * factor; });
  Execution execution(load(context, program));

  int count = 0;
  Observer observer;
  observer.after = [&](disc_ral_execution_t *running,
                       const disc_ral_event_t &event) {
    if (event.kind != DISC_RAL_EVENT_DISPATCH)
      return 0;
    EXPECT_STREQ(event.name, twice);
    EXPECT_EQ(event.location != nullptr, count++ == 0);
    EXPECT_EQ(event.num_operands, 2);
    EXPECT_EQ(event.num_results, 1);
    const disc_ral_value_t &memref = event.operands[0];
    EXPECT_EQ(memref.memory, GetParam() == DISC_RAL_DEVICE_CUDA
                                 ? DISC_RAL_MEMORY_DEVICE
                                 : DISC_RAL_MEMORY_HOST);
    Floats seen(memref.sizes[0]);
    check(disc_ral_execution_read(running, seen.data(), memref.data,
                                  seen.size() * sizeof(float)));
    EXPECT_EQ(seen, (Floats{6, 8}));
    EXPECT_EQ(*static_cast<float *>(event.operands[1].data), 4);
    EXPECT_EQ(*static_cast<float *>(event.results[0].data), 8);
    return 0;
  };
  observer.attachTo(execution);
  Floats data = {5, 7};
  execution.run(0, viewOf(data));
  EXPECT_EQ(count, 2);
}

TEST_P(DeviceTest, ALaunchsTimeCoversItsWork) {
  Program program({}, {}, [](Code &code) { code.launch(1); });
  program.kernels = {
      {"sleep",
       {},
       [](const disc_ral_cpu_launch_t *, int64_t, int64_t, void *) {
         std::this_thread::sleep_for(std::chrono::milliseconds(3));
       },
       R"(
         mov.u64 %rd0, %globaltimer;
         add.u64 %rd0, %rd0, 3000000;
       again:
         mov.u64 %rd1, %globaltimer;
         setp.lt.u64 %p0, %rd1, %rd0;
         @%p0 bra again;
       )"}};
  Execution execution = start(program);
  int64_t duration = 0;
  Observer observer;
  observer.after = [&](disc_ral_execution_t *, const disc_ral_event_t &event) {
    duration = event.duration_ns;
    return 0;
  };
  observer.attachTo(execution);
  execution.run(0);
  EXPECT_GE(duration, 2'900'000);
}

TEST_P(DeviceTest, AnObserverHearsOfAFailureAndCanCauseOne) {
  Program program({writtenVector(), Type::scalar(DISC_RAL_F32)}, {},
                  [](Code &code) {
                    float *data = code.receive<Vector>(0).data();
                    code.launch(1, data, code.receive<float>(1));
                    code.launch(1, data, 2.0f);
                  });
  program.kernels = {appendKernel()};
  Execution execution = start(program);
  std::vector<std::string> failures;
  Observer observer;
  observer.after = [&](disc_ral_execution_t *, const disc_ral_event_t &event) {
    failures.emplace_back(event.failure ? event.failure : "");
    return 0;
  };
  observer.attachTo(execution);
  Floats data = {0};
  EXPECT_ERROR(execution.run(0, viewOf(data), -1.0f), "' failed: ");
  ASSERT_EQ(failures.size(), 1u);
  EXPECT_CONTAINS(failures[0], "' failed: ");

  observer.before = [](disc_ral_execution_t *running,
                       const disc_ral_event_t &) {
    EXPECT_ERROR(check(disc_ral_execution_observe(running, nullptr)),
                 "running already");
    return disc_ral_execution_fail(running, "enough");
  };
  EXPECT_ERROR(execution.run(0, viewOf(data), 1.0f), "test.mlir:2:3: enough");
  observer.before = [](disc_ral_execution_t *, const disc_ral_event_t &) {
    return 9;
  };
  EXPECT_ERROR(execution.run(0, viewOf(data), 1.0f),
               "the observer stopped the run with status 9");
  EXPECT_EQ(failures.size(), 1u);

  observer.before = nullptr;
  execution.run(0, viewOf(data), 1.0f);
  EXPECT_EQ(data[0], 12);

  disc_ral_observer_t unsized = {};
  EXPECT_ERROR(check(disc_ral_execution_observe(execution.get(), &unsized)),
               "struct_size");
  EXPECT_ERROR(
      check(disc_ral_execution_read(execution.get(), &unsized, &unsized, 1)),
      "not running");
}

#ifdef DISC_RAL_HAS_STANDIN
TEST_F(RuntimeTest, TheLegacyStreamCanBeObservedAndAContextAwaited) {
  float launches = 0;
  Program program({}, {}, [&](Code &code) {
    code.async({}, [&] { code.launch(1, &launches); });
  });
  program.kernels = {addOneKernel()};
  Execution execution(load(Context(DISC_RAL_DEVICE_CUDA), program),
                      CU_STREAM_LEGACY);
  CUdevice device = 0;
  CUcontext context = nullptr;
  cuDeviceGet(&device, 0);
  cuDevicePrimaryCtxRetain(&context, device);
  cuCtxPushCurrent(context);
  cuMemHostRegister(&launches, sizeof(launches), CU_MEMHOSTREGISTER_DEVICEMAP);
  execution.enqueue(0);
  EXPECT_EQ(launches, 0);
  EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
  EXPECT_EQ(launches, 1);

  // An observed run waits, even when it is only enqueued.
  Observer observer;
  observer.attachTo(execution);
  execution.enqueue(0);
  EXPECT_EQ(launches, 2);
  cuMemHostUnregister(&launches);
  cuCtxPopCurrent(&context);
  cuDevicePrimaryCtxRelease(device);
}
#endif
