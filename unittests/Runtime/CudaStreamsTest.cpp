//===- CudaStreamsTest.cpp - Streams and devices, by driver calls ---------===//

#include "StandIn.h"
#include "Support/Testing.h"

#include <cuda.h>
#include <future>
#include <thread>

using namespace disc_ral;
using namespace disc_ral::test;
using Floats = std::vector<float>;

static constexpr int32_t cuda = DISC_RAL_DEVICE_CUDA;
static long count(const char *function = nullptr) {
  return disc_ral_standin_count(function);
}
static float *allocOnDevice(Code &code) {
  return code.allocBytes(4, DISC_RAL_CALL_ALLOC_DEVICE);
}

namespace {
struct CudaStreamsTest : RuntimeTest {
  CudaStreamsTest() { program.kernels = {addOneKernel()}; }
  Program program{{}, {}, {}};
};
} // namespace

TEST_F(CudaStreamsTest, AChainIsOneCallPerLaunchAndNeedsNoEvent) {
  program.kernels = {appendKernel()};
  program.body = [](Code &code) {
    float *data = allocOnDevice(code);
    int64_t token = code.async({}, [] {});
    long before = count();
    for (int i = 0; i < 100; ++i)
      token = code.async({token}, [&] { code.launch(1, data, 0.0f); });
    code.wait({token});
    code.wait({token});
    EXPECT_EQ(count() - before, 101);
  };
  Execution execution = start(program, cuda);
  execution.run(0);
  execution.run(0);
  EXPECT_EQ(count("cuStreamCreate"), 2);
  EXPECT_EQ(count("cuEventCreate"), 0);
}

TEST_F(CudaStreamsTest, StreamsAndEventsAreBounded) {
  program.body = [](Code &code) {
    float *data = allocOnDevice(code);
    for (int i = 0; i < 1000; ++i) {
      code.async({}, [&] { code.launch(1, data); });
      if (i % 100 == 0)
        code.launch(1, data);
    }
  };
  start(program, cuda).run(0);
  EXPECT_EQ(count("cuStreamCreate"), 8);
  EXPECT_EQ(count("cuEventCreate"), 8);
  EXPECT_EQ(count("cuMemHostAlloc"), 0);
}

TEST_F(CudaStreamsTest, AWaitOnOneTokenLeavesOtherWorkQueued) {
  Floats launches = {0, 0};
  program.body = [&](Code &code) {
    code.callOnView(DISC_RAL_CALL_HOST_REGISTER, viewOf(launches));
    code.async({}, [&] { code.launch(1, &launches[0]); });
    code.wait({code.async({}, [&] { code.launch(1, &launches[1]); })});
    EXPECT_EQ(launches, (Floats{0, 1}));
    code.wait();
    EXPECT_EQ(launches, (Floats{1, 1}));
  };
  start(program, cuda).run(0);
}

TEST_F(CudaStreamsTest, FreedMemoryIsReusedOnlyByWorkThatFollowsTheFree) {
  program.body = [](Code &code) {
    float *first = allocOnDevice(code);
    int64_t freed = code.async({}, [&] {
      code.launch(1, first);
      code.dealloc(first);
    });
    code.async({}, [&] { EXPECT_NE(allocOnDevice(code), first); });
    EXPECT_NE(allocOnDevice(code), first);
    code.async({freed}, [&] {
      EXPECT_EQ(allocOnDevice(code), first);
      code.launch(1, first);
    });
    // A synchronous free follows that launch, and so does the next user.
    long waits = count("cuStreamWaitEvent");
    code.dealloc(first);
    EXPECT_GT(count("cuStreamWaitEvent"), waits);
    EXPECT_EQ(allocOnDevice(code), first);
    EXPECT_EQ(count("cuStreamSynchronize"), 0);
  };
  start(program, cuda).run(0);
}

TEST_F(CudaStreamsTest, ClustersNeedSm90AndLargeOnesOptInOnce) {
  int64_t size = 8;
  program.body = [&](Code &code) {
    code.launchClusters({16, 1, 1}, {size, 1, 1},
                        code.allocBytes(64, DISC_RAL_CALL_ALLOC_DEVICE));
  };
  const disc_ral_module_descriptor_t &descriptor = program.build();
  EXPECT_ERROR(Execution(Module(Context(cuda), descriptor)).run(0),
               "'kernels::addOne': clusters need sm_90 and CUDA 11.8, and this "
               "GPU is sm_80");
  disc_ral_standin_reset(1, 90, 1 << 20);
  Execution execution(Module(Context(cuda), descriptor));
  for (long expected : {0, 1, 1}) {
    execution.run(0);
    EXPECT_EQ(count("cuFuncSetAttribute"), expected);
    size = 16;
  }
  EXPECT_EQ(count("cuLaunchKernelEx"), 3);
}

TEST_F(CudaStreamsTest, ARunMovesToAnotherGpuWhileItHoldsNothing) {
  static const float initial = 5;
  program.globals = {
      {sizeof(disc_ral_global_t), DISC_RAL_MEMORY_DEVICE, 4, 4, &initial, "g"}};
  program.results = {Type::dense(DISC_RAL_F32, {1})};
  int32_t ordinal = 1;
  bool holds = false;
  program.body = [&](Code &code) {
    float *early = allocOnDevice(code);
    int64_t token = code.async({}, [&] { code.launch(1, early); });
    if (!holds)
      code.dealloc(early);
    code.setDevice(ordinal);
    CUdevice current = 0, wanted = 0;
    cuCtxGetDevice(&current);
    cuDeviceGet(&wanted, ordinal);
    EXPECT_EQ(current, wanted);
    float *global = nullptr;
    code.call(DISC_RAL_CALL_GET_GLOBAL, 0, Code::Slot{&global});
    code.async({token}, [&] { code.launch(1, global); });
    code.send(0, Vector::dense(global, {1}));
  };
  Execution execution = start(program, cuda);
  auto runOn = [&](int32_t device) {
    ordinal = device;
    execution.run(0);
    return execution.result().memref<float, 1>()(0);
  };
  EXPECT_EQ(runOn(1), 6);
  EXPECT_EQ(runOn(0), 6);
  EXPECT_EQ(runOn(1), 7);
  EXPECT_EQ(count("cuModuleLoadDataEx"), 2);
  EXPECT_ERROR(runOn(2), "there is no CUDA device 2");
  holds = true;
  EXPECT_ERROR(runOn(1),
               "cannot switch from GPU 0 to GPU 1: the run has buffers");
  EXPECT_EQ(runOn(0), 7);
}

TEST_F(CudaStreamsTest, AnyDriverCallMayFailInASwitchOrAClusterLaunch) {
  program.results = {Type::dense(DISC_RAL_F32, {16})};
  program.body = [](Code &code) {
    code.setDevice(1);
    Vector data = code.alloc({16}, DISC_RAL_CALL_ALLOC_DEVICE);
    float *spare = allocOnDevice(code);
    code.fill(data, 1.0f);
    code.async({}, [&] { code.launch(1, spare); });
    code.dealloc(spare);
    code.wait({code.async({}, [&] {
      code.launchClusters({16, 1, 1}, {16, 1, 1}, data.data());
    })});
    code.send(0, data);
  };
  const disc_ral_module_descriptor_t &descriptor = program.build();
  std::string failed;
  for (long skip = 0;; ++skip) {
    disc_ral_standin_reset(2, 90, 1 << 20);
    Execution execution(Module(Context(cuda), descriptor));
    disc_ral_standin_fail(nullptr, skip, CUDA_ERROR_UNKNOWN);
    std::string error = errorOf([&] { execution.run(0); });
    if (!disc_ral_standin_failed()) {
      disc_ral_standin_fail(nullptr, -1, CUDA_SUCCESS);
      break;
    }
    std::string name = disc_ral_standin_failed();
    failed += name + " ";
    if (name != "cuCtxPopCurrent" &&
        name != "cuThreadExchangeStreamCaptureMode") {
      EXPECT_CONTAINS(error, "CUDA_ERROR_UNKNOWN") << name;
    }
    execution.run(0);
    EXPECT_EQ(elementsOf(execution.result().memref<float, 1>()), Floats(16, 2));
  }
  for (const char *name :
       {"cuDevicePrimaryCtxRetain", "cuFuncSetAttribute", "cuLaunchKernelEx"})
    EXPECT_CONTAINS(failed, name);
}

TEST_F(CudaStreamsTest, ExecutionsShareARegistration) {
  for (int32_t ordinal : {0, 1}) {
    Floats data = {1, 2};
    std::promise<void> firstHasIt, secondHasIt;
    Program other({}, {}, [&](Code &code) {
      code.callOnView(DISC_RAL_CALL_HOST_REGISTER, viewOf(data));
      firstHasIt.set_value();
      secondHasIt.get_future().wait();
    });
    std::thread thread([&] { start(other, cuda).run(0); });
    firstHasIt.get_future().wait();
    Program user({}, {}, [&](Code &code) {
      code.setDevice(ordinal);
      code.callOnView(DISC_RAL_CALL_HOST_REGISTER, viewOf(data));
      secondHasIt.set_value();
      // The run that registered the memory ends, and its context goes too.
      thread.join();
      code.launch(2, data.data());
    });
    user.kernels = program.kernels;
    start(user, cuda).run(0);
    EXPECT_EQ(data, (Floats{2, 3}));
    SetUp();
  }
}

TEST_F(CudaStreamsTest, PartOfAnotherExecutionsRegistrationIsRefused) {
  Floats data = {1, 2};
  Module module = load(Context(cuda), program);
  Execution outer(module), inner(module);
  int64_t size = 0;
  program.body = [&](Code &code) {
    code.callOnView(DISC_RAL_CALL_HOST_REGISTER,
                    Vector::dense(data.data(), {++size}));
    if (size == 1) {
      EXPECT_ERROR(inner.run(0), "another execution has registered part of it");
    }
  };
  outer.run(0);
  EXPECT_EQ(size, 2);
}

TEST_F(CudaStreamsTest, ReadOnlyHostMemoryIsRegisteredAsSuch) {
  static const float constants[] = {1, 2};
  Program reader({}, {Type::dense(DISC_RAL_F32, {2})}, [](Code &code) {
    Vector constant = Vector::dense(const_cast<float *>(constants), {2}),
           result = code.alloc({2}, DISC_RAL_CALL_ALLOC_DEVICE);
    code.callOnView(DISC_RAL_CALL_HOST_REGISTER, constant);
    code.copy(result, constant);
    code.send(0, result);
  });
  Execution execution = RuntimeTest::start(reader, DISC_RAL_DEVICE_CUDA);
  execution.run(0);
  EXPECT_EQ(elementsOf(execution.result().memref<float, 1>()),
            (std::vector<float>{1, 2}));
}
