//===- EmbeddingTest.cpp - A caller's CUDA state, by driver calls ---------===//

#include "../../test/Conformance/Driver/Application.h"
#include "StandIn.h"
#include "Support/Testing.h"

#include <optional>
#include <thread>

using namespace disc_ral;
using namespace disc_ral::test;
using Floats = std::vector<float>;

static long count(const char *function = nullptr) {
  return disc_ral_standin_count(function);
}

/// Returns `10 * input + digit`, by way of a temporary and two side streams.
static void appendToCopy(Code &code) {
  auto input = code.receive<Vector>(0);
  auto digit = code.receive<float>(1);
  Vector temporary = code.alloc({1}, DISC_RAL_CALL_ALLOC_DEVICE);
  Vector result = code.alloc({1}, DISC_RAL_CALL_ALLOC_DEVICE);
  int64_t computed = code.async({}, [&] {
    code.copy(temporary, input);
    code.launch(1, temporary.data(), digit);
  });
  int64_t cleared = code.async({}, [&] { code.fill(result, 0.0f); });
  code.async({cleared, computed}, [&] {
    code.copy(result, temporary);
    code.dealloc(temporary.allocated);
  });
  code.send(0, result);
}

namespace {
struct EmbeddingTest : RuntimeTest {
  void SetUp() override {
    RuntimeTest::SetUp();
    program.kernels = {appendKernel()};
    application.emplace(1);
    input = application->upload({4});
  }
  void TearDown() override {
    application.reset();
    RuntimeTest::TearDown();
  }

  Execution embed(const Context &context) {
    return Execution(load(context, program), application->stream);
  }
  Execution embed() { return embed(Context(application->getOptions())); }
  float read(const Result &result) {
    return application->download(result.value())[0];
  }

  Program program{
      {Type::dense(DISC_RAL_F32, {1}, kernelRead), Type::scalar(DISC_RAL_F32)},
      {Type::dense(DISC_RAL_F32, {1})},
      appendToCopy};
  std::optional<Application> application;
  disc_ral_value_t input = {};
};
} // namespace

TEST_F(EmbeddingTest, NoCopyWaitStreamOrAllocationIsAdded) {
  program.body = [](Code &code) {
    Vector result = code.alloc({1}, DISC_RAL_CALL_ALLOC_DEVICE);
    code.launch(1, code.receive<Vector>(0).data(), 0.0f);
    code.launch(1, result.data(), 0.0f);
    code.send(0, result);
  };
  Execution execution = embed();
  execution.enqueue(0, input, 0.0f);
  long before = count();
  for (int run = 0; run < 3; ++run)
    execution.enqueue(0, input, 0.0f);
  // Per run: push, ask about a capture, two launches, an event, pop.
  EXPECT_EQ(count() - before, 3 * 6);
  EXPECT_EQ(count("cuLaunchKernel"), 8);
  EXPECT_EQ(count("cuStreamCreate"), 1);
  EXPECT_EQ(count("cuDevicePrimaryCtxRetain"), 0);
  EXPECT_EQ(application->download(input), Floats{40000});
}

TEST_F(EmbeddingTest, ResultsFedBackReachASteadyState) {
  Execution execution = embed();
  execution.enqueue(0, input, 1.0f);
  execution.enqueue(0, execution.result(), 2.0f);
  long allocations = count("cuMemAlloc"), waits = count("cuStreamSynchronize");
  for (float digit : {3, 4, 5})
    execution.enqueue(0, execution.result(), digit);
  EXPECT_EQ(count("cuMemAlloc"), allocations);
  EXPECT_EQ(count("cuStreamSynchronize"), waits);
  EXPECT_EQ(read(execution.result()), 412345);
}

TEST_F(EmbeddingTest, ADeviceResultOutlivesItsContext) {
  std::optional<Result> result;
  {
    Execution execution = embed();
    execution.enqueue(0, input, 2.0f);
    result = execution.result();
  }
  EXPECT_EQ(result->value().memory, DISC_RAL_MEMORY_DEVICE);
  EXPECT_EQ(read(*result), 42);
}

TEST_F(EmbeddingTest, AReturnedInputOrGlobalStaysOnTheDevice) {
  static const float initial = 5;
  program.globals = {
      {sizeof(disc_ral_global_t), DISC_RAL_MEMORY_DEVICE, 4, 4, &initial, "g"}};
  program.results.push_back(program.results[0]);
  program.body = [](Code &code) {
    float *global = nullptr;
    code.call(DISC_RAL_CALL_GET_GLOBAL, 0, Code::Slot{&global});
    code.send(0, code.receive<Vector>(0));
    code.send(1, Vector::dense(global, {1}));
    code.launch(1, global, 1.0f);
  };
  Execution execution = embed();
  long waits = count("cuStreamSynchronize");
  execution.enqueue(0, input, 0.0f);
  EXPECT_EQ(count("cuStreamSynchronize"), waits);
  EXPECT_EQ(execution.result(1).value().memory, DISC_RAL_MEMORY_DEVICE);
  EXPECT_EQ(read(execution.result(1)), 5);
  execution.run(0, input, 0.0f);
  EXPECT_EQ(execution.result(0).value().data, input.data);
  EXPECT_EQ(execution.result(0).value().memory, DISC_RAL_MEMORY_DEVICE);
}

TEST_F(EmbeddingTest, WhatCannotWorkInPlaceIsRefused) {
  program.inputs.push_back(
      Type::dense(DISC_RAL_F32, {1}, DISC_RAL_ACCESS_HOST_READ));
  program.body = [](Code &code) {
    code.setDevice(1);
    code.setDevice(0);
  };
  Execution execution = embed();
  Floats data = {1};
  EXPECT_ERROR(execution.enqueue(0, viewOf(data), 0.0f, viewOf(data)),
               "argument 0 is in host memory, and kernels touch it");
  EXPECT_ERROR(execution.enqueue(0, input, 0.0f, input),
               "device memory, but host code touches this argument");
  EXPECT_ERROR(execution.enqueue(0, input, 0.0f, viewOf(data)),
               "cannot switch from GPU 1 to GPU 0");
}

TEST_F(EmbeddingTest, ErrorsOfQueuedWorkComeAtTheWait) {
  Execution execution = embed();
  execution.enqueue(0, input, -1.0f);
  execution.enqueue(0, input, 1.0f);
  EXPECT_ERROR(execution.wait(),
               "test.mlir:12:7: kernel 'kernels::append' failed");
  execution.wait();
  execution.enqueue(0, input, 1.0f);
  disc_ral_standin_fail("cuStreamSynchronize", 0, CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_ERROR(execution.wait(), "since the last wait: 'kernels::append' at "
                                 "test.mlir:9:5\n  the CUDA context is lost");
  execution.enqueue(0, input, 1.0f);
  disc_ral_standin_fail("cuLaunchKernel", 0, CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_ERROR(execution.enqueue(0, input, 1.0f),
               "since the last wait: 'kernels::append'");
}

TEST_F(EmbeddingTest, AGraphKeepsItsWorkspaceAndReportsItsErrors) {
  Context context(application->getOptions());
  Execution execution = embed(context);
  execution.enqueue(0, input, 1.0f);
  CUgraphExec good =
      application->capture([&] { execution.enqueue(0, input, 2.0f); });
  Result result = execution.result();
  CUgraphExec bad =
      application->capture([&] { execution.enqueue(0, input, -1.0f); });
  for (int replay = 0; replay < 2; ++replay) {
    execution.run(0, input, 3.0f);
    disc_ral_context_trim(context.get());
    require(cuGraphLaunch(good, application->stream));
    execution.wait();
    EXPECT_EQ(read(result), 42);
    require(cuGraphLaunch(bad, application->stream));
    EXPECT_ERROR(execution.wait(), "failed: negative digit");
  }
  disc_ral_standin_fail("cuStreamSynchronize", 0, CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_ERROR(execution.wait(), "captured in a graph: 'kernels::append'");
}

TEST_F(EmbeddingTest, AWaitInACaptureIsAnErrorThatSparesTheCapture) {
  std::function<void(Code &)> last;
  program.body = [&](Code &code) {
    appendToCopy(code);
    last(code);
  };
  Execution execution = embed();
  application->capture([&] {
    for (auto waiter : std::vector<decltype(last)>{
             [](Code &code) { code.wait(); },
             [](Code &code) { code.wait({code.async({}, [] {})}); },
             [](Code &code) {
               code.copy(code.alloc({1}), code.receive<Vector>(0));
             },
             [](Code &code) {
               code.callOnView(DISC_RAL_CALL_HOST_REGISTER, code.alloc({1}));
             }}) {
      last = std::move(waiter);
      EXPECT_ERROR(execution.enqueue(0, input, 1.0f), "being captured");
    }
    EXPECT_ERROR(execution.run(0, input, 1.0f), "being captured");
    EXPECT_ERROR(execution.wait(), "being captured");
  });
}

TEST_F(EmbeddingTest, TheCallersAllocatorMayFreeDuringACapture) {
  disc_ral_allocator_t allocator = {};
  allocator.struct_size = sizeof(allocator);
  allocator.kinds = 1u << DISC_RAL_MEMORY_DEVICE;
  allocator.allocate = [](void *, int32_t, size_t bytes, size_t) {
    CUdeviceptr address = 0;
    cuMemAlloc(&address, bytes);
    return reinterpret_cast<void *>(address);
  };
  allocator.deallocate = [](void *, int32_t, void *address, size_t) {
    cuMemFree(addressOf(address));
  };
  auto options = application->getOptions();
  options.allocator = &allocator;
  Execution execution = embed(Context(options));
  execution.enqueue(0, input, 1.0f);
  execution.wait();
  // The captured run starts by dropping the warm-up's result.
  long freed = count("cuMemFree");
  CUgraphExec graph =
      application->capture([&] { execution.enqueue(0, input, 2.0f); });
  EXPECT_EQ(count("cuMemFree"), freed + 1);
  require(cuGraphLaunch(graph, application->stream));
  EXPECT_EQ(read(execution.result()), 42);
}

TEST_F(EmbeddingTest, CleaningUpSparesACapture) {
  Context context(application->getOptions());
  std::optional<Execution> execution = embed(context);
  execution->run(0, input, 1.0f);
  application->capture([&] {
    execution.reset();
    disc_ral_context_trim(context.get());
  });
  EXPECT_EQ(count("cuMemFreeHost"), 1);
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  require(cuThreadExchangeStreamCaptureMode(&mode));
  EXPECT_EQ(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

TEST_F(EmbeddingTest, AnExecutionThatEndsInACaptureWaitsForEarlierWork) {
  std::optional<Execution> execution = embed();
  execution->enqueue(0, input, 2.0f);
  Result result = execution->result();
  // Its module and context go too, with all of their memory.
  application->capture([&] { execution.reset(); });
  EXPECT_EQ(read(result), 42);
}

TEST_F(EmbeddingTest, ThePerThreadStreamKeepsItsOrderAcrossThreads) {
  auto onNewThread = [](const std::function<void()> &body) {
    std::thread([&] { EXPECT_EQ(errorOf(body), "no error"); }).join();
  };
  Module module = load(Context(application->getOptions()), program);
  std::optional<Execution> execution(std::in_place, module,
                                     CU_STREAM_PER_THREAD);
  onNewThread([&] { execution->enqueue(0, input, 1.0f); });
  onNewThread([&] { execution->enqueue(0, execution->result(), 2.0f); });
  onNewThread([&] { execution->wait(); });
  EXPECT_EQ(read(execution->result()), 412);
  onNewThread([&] { execution->enqueue(0, input, 3.0f); });
  Result last = execution->result();
  execution.reset();
  EXPECT_EQ(read(last), 43);
}

TEST_F(EmbeddingTest, AnotherContextsResultIsNeverScratch) {
  const disc_ral_module_descriptor_t &descriptor = program.build();
  auto start = [&] {
    return Execution(Module(Context(application->getOptions()), descriptor),
                     application->stream);
  };
  Execution execution = start();
  void *foreign = nullptr;
  {
    Execution other = start();
    other.enqueue(0, input, 1.0f);
    foreign = other.result().value().data;
    execution.enqueue(0, other.result(), 2.0f);
  }
  program.body = [&](Code &code) {
    for (int index = 0; index < 4; ++index)
      EXPECT_NE(code.alloc({1}, DISC_RAL_CALL_ALLOC_DEVICE).data(), foreign);
    appendToCopy(code);
  };
  execution.enqueue(0, execution.result(), 3.0f);
  EXPECT_EQ(read(execution.result()), 4123);
}

TEST_F(EmbeddingTest, AnyDriverCallMayFail) {
  const disc_ral_module_descriptor_t &descriptor = program.build();
  std::string failed;
  for (long skip = 0;; ++skip) {
    disc_ral_standin_fail(nullptr, skip, CUDA_ERROR_UNKNOWN);
    std::optional<Execution> execution;
    std::string error = errorOf([&] {
      execution.emplace(Module(Context(application->getOptions()), descriptor),
                        application->stream);
      execution->enqueue(0, input, 1.0f);
      execution->enqueue(0, execution->result(), 2.0f);
      execution->wait();
      execution->run(0, input, 3.0f);
    });
    if (!disc_ral_standin_failed()) {
      disc_ral_standin_fail(nullptr, -1, CUDA_SUCCESS);
      break;
    }
    std::string name = disc_ral_standin_failed();
    failed += name + " ";
    SCOPED_TRACE(failed);
    if (name != "cuCtxPopCurrent" &&
        name != "cuThreadExchangeStreamCaptureMode") {
      EXPECT_CONTAINS(error, "CUDA_ERROR_UNKNOWN");
    }
    if (execution) {
      execution->enqueue(0, input, 2.0f);
      EXPECT_EQ(read(execution->result()), 42);
    }
  }
  for (const char *name :
       {"cuCtxGetDevice", "cuMemHostAlloc", "cuEventCreate", "cuEventRecord",
        "cuStreamWaitEvent", "cuStreamIsCapturing"})
    EXPECT_CONTAINS(failed, name);
}

TEST_F(EmbeddingTest, AnyDriverCallInACaptureMayFail) {
  Module module = load(Context(application->getOptions()), program);
  for (long skip = 0;; ++skip) {
    Execution execution(module, application->stream);
    std::string error, failed;
    // It throws if the capture is spoilt or has a stream that was not joined.
    CUgraphExec graph = application->capture([&] {
      disc_ral_standin_fail(nullptr, skip, CUDA_ERROR_UNKNOWN);
      error = errorOf([&] { execution.enqueue(0, input, 2.0f); });
      failed = disc_ral_standin_failed() ? disc_ral_standin_failed() : "";
      disc_ral_standin_fail(nullptr, -1, CUDA_SUCCESS);
    });
    SCOPED_TRACE(failed);
    if (error != "no error") {
      EXPECT_CONTAINS(error, "CUDA_ERROR_UNKNOWN");
      continue;
    }
    EXPECT_CONTAINS("cuCtxPopCurrent cuThreadExchangeStreamCaptureMode",
                    failed);
    require(cuGraphLaunch(graph, application->stream));
    EXPECT_EQ(read(execution.result()), 42);
    if (failed.empty()) {
      EXPECT_GT(skip, 20);
      return;
    }
  }
}
