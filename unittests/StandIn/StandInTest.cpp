//===- StandInTest.cpp - The stand-in is really strict --------------------===//

#include "StandIn.h"
#include "Support/Testing.h"

#include <cuda.h>

using namespace disc_ral::test;

static constexpr char storeSeven[] = R"(
  .version 7.0
  .target sm_80
  .address_size 64
  .entry store(.param .u64 p) .maxntid 64 {
    .reg .b64 %address;
    ld.param.u64 %address, [p];
    st.u32 [%address], 7;
    ret;
  }
)";

namespace {
struct StandInTest : RuntimeTest {
  void SetUp() override {
    RuntimeTest::SetUp();
    cuInit(0);
    cuDeviceGet(&device, 0);
    cuDevicePrimaryCtxRetain(&context, device);
    cuCtxPushCurrent(context);
    cuStreamCreate(&stream, 0);
    cuModuleLoadDataEx(&module, storeSeven, 0, nullptr, nullptr);
    cuModuleGetFunction(&function, module, "store");
    cuMemAlloc(&onDevice, 4);
    ASSERT_EQ(cuMemAllocManaged(&managed, 4, CU_MEM_ATTACH_GLOBAL),
              CUDA_SUCCESS);
  }

  /// Taking the problems releases everything, and lists it as leaked.
  void TearDown() override { takeProblems(); }
  std::string takeProblems() {
    CUcontext current = nullptr;
    if (cuCtxGetCurrent(&current) == CUDA_SUCCESS && current)
      cuCtxPopCurrent(&current);
    return disc_ral_standin_take_problems();
  }

  CUresult launch(CUdeviceptr address, unsigned threads = 1,
                  unsigned shared = 0) {
    void *parameters[] = {&address};
    return cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, shared, stream,
                          parameters, nullptr);
  }

  static int readOnHost(CUdeviceptr address) {
    return *reinterpret_cast<volatile int *>(address);
  }

  CUdevice device = 0;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  CUdeviceptr onDevice = 0, managed = 0;
};
} // namespace

TEST_F(StandInTest, NothingRunsUntilTheStreamIsAwaited) {
  int copy = 0;
  launch(onDevice);
  cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(&copy), onDevice, 4, stream);
  EXPECT_EQ(copy, 0);
  cuStreamSynchronize(stream);
  EXPECT_EQ(copy, 7);
}

TEST_F(StandInTest, HostAccessAndLeaksEndTheProcess) {
  ::testing::ExitedWithCode failed(DISC_RAL_STANDIN_EXIT_STATUS);
  EXPECT_EXIT(readOnHost(onDevice), failed, "the host touched device memory");
  launch(managed);
  EXPECT_EXIT(readOnHost(managed), failed,
              "managed memory that queued work uses");
  cuStreamSynchronize(stream);
  EXPECT_EQ(readOnHost(managed), 7);
  EXPECT_EXIT(std::exit(0), failed, "leak: 4 bytes of device memory");
}

TEST_F(StandInTest, AKernelCannotTouchHostMemory) {
  int onHost = 0;
  launch(reinterpret_cast<CUdeviceptr>(&onHost));
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(onHost, 0);
  EXPECT_CONTAINS(takeProblems(), "the GPU has no such memory");
}

TEST_F(StandInTest, MisuseIsRecorded) {
  launch(onDevice, 65);
  launch(onDevice, 1, 48 * 1024 + 1);
  cuMemsetD32Async(onDevice, 0, 2, stream);
  launch(onDevice);
  cuMemFree(onDevice);
  cuModuleUnload(module);
  cuCtxPopCurrent(&context);
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_INVALID_CONTEXT);
  std::string problems = takeProblems();
  for (const char *expected :
       {"more threads than", "has not opted in", "crosses the edge",
        "still uses the memory", "is still queued", "no live context",
        "leak: a stream", "leak: a module"})
    EXPECT_CONTAINS(problems, expected);
}

TEST_F(StandInTest, AWaitRunsOnlyWhatTheStreamFollows) {
  CUstream other = nullptr;
  CUevent event = nullptr;
  int copy = 0;
  cuStreamCreate(&other, 0);
  cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
  launch(onDevice);
  cuEventRecord(event, stream);
  cuMemsetD32Async(onDevice, 8, 1, stream);
  for (int expected : {-1, 7}) {
    cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(&copy), onDevice, 4, other);
    cuStreamSynchronize(other);
    EXPECT_EQ(copy, expected);
    cuStreamWaitEvent(other, event, 0);
  }
}

TEST_F(StandInTest, ACaptureForbidsWhatTheDriverDoes) {
  CUstream other = nullptr;
  CUevent event = nullptr;
  CUgraph graph = nullptr;
  CUdeviceptr more = 0;
  cuStreamCreate(&other, 0);
  cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
  auto attempt = [&](const std::function<void()> &body) {
    cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    body();
    return cuStreamEndCapture(stream, &graph);
  };
  constexpr CUresult spoilt = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  EXPECT_EQ(attempt([&] { cuStreamSynchronize(stream); }), spoilt);
  EXPECT_EQ(attempt([&] { cuMemAlloc(&more, 4); }), spoilt);
  EXPECT_EQ(attempt([&] {
              cuEventRecord(event, other);
              cuStreamWaitEvent(stream, event, 0);
            }),
            spoilt);
  EXPECT_EQ(attempt([&] {
              cuEventRecord(event, stream);
              cuStreamWaitEvent(other, event, 0);
              cuMemsetD32Async(onDevice, 0, 1, other);
            }),
            CUDA_ERROR_STREAM_CAPTURE_UNJOINED);

  ASSERT_EQ(attempt([&] { launch(managed); }), CUDA_SUCCESS);
  CUgraphExec executable = nullptr;
  cuGraphInstantiateWithFlags(&executable, graph, 0);
  EXPECT_EQ(readOnHost(managed), -1);
  cuGraphLaunch(executable, stream);
  cuStreamSynchronize(stream);
  EXPECT_EQ(readOnHost(managed), 7);
  cuMemFree(managed);
  cuGraphLaunch(executable, stream);
  EXPECT_CONTAINS(takeProblems(), "the graph uses freed memory");
}
