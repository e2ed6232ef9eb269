//===- CudaTest.cpp - The CUDA device, on the stand-in --------------------===//

#include "Host/Files.h"
#include "StandIn.h"
#include "Support/Testing.h"

#include <cuda.h>
#include <sys/mman.h>

using namespace disc_ral;
using namespace disc_ral::test;
using Floats = std::vector<float>;

static constexpr int32_t cuda = DISC_RAL_DEVICE_CUDA;
static long count(const char *function = nullptr) {
  return disc_ral_standin_count(function);
}

namespace {
/// Starts with a program that adds one to each element of its input.
struct CudaTest : RuntimeTest {
  CudaTest() { program.kernels = {addOneKernel()}; }

  static void addOne(Code &code) {
    auto data = code.receive<Vector>(0);
    code.launch(data.sizes[0], data.data());
  }

  void addImage(int32_t format, int32_t arch, int32_t suffix,
                const std::string &content) {
    const std::string &kept = contents.emplace_back(content);
    program.images.push_back({sizeof(disc_ral_image_t), format, arch, suffix,
                              kept.c_str(), kept.size()});
  }

  Program program{
      {Type::dense(DISC_RAL_F32, {dynamic}, kernelWrite)}, {}, addOne};
  Floats data = {1, 2};
  std::deque<std::string> contents;
};
} // namespace

TEST_F(CudaTest, AutoOpensTheDriverOnlyForCudaCode) {
  Context context;
  Program cpuOnly({}, {}, {});
  cpuOnly.devices = {DISC_RAL_DEVICE_CPU};
  EXPECT_EQ(load(context, cpuOnly).device(), DISC_RAL_DEVICE_CPU);
  EXPECT_EQ(count(), 0);
  EXPECT_EQ(load(context, program).device(), cuda);
}

TEST_F(CudaTest, WithoutASuitableGpuAutoFallsBackAndCudaFails) {
  disc_ral_module_descriptor_t descriptor = program.build();
  disc_ral_standin_reset(1, 75, 1 << 20);
  EXPECT_EQ(Module(Context(), descriptor).device(), DISC_RAL_DEVICE_CPU);
  EXPECT_ERROR(Module(Context(cuda), descriptor),
               "on this sm_75 GPU; its images are: sm_80 PTX");

  disc_ral_standin_reset(0, 80, 0);
  EXPECT_EQ(Module(Context(), descriptor).device(), DISC_RAL_DEVICE_CPU);
  EXPECT_ERROR(Context(cuda), "CUDA is not available: CUDA_ERROR_NO_DEVICE");
  descriptor.devices = &descriptor.devices[1];
  descriptor.num_devices = 1;
  descriptor.flags = DISC_RAL_MODULE_PRECOMPILED;
  EXPECT_ERROR(Module(Context(), descriptor),
               "and the module cannot run on the CPU");
}

TEST_F(CudaTest, ALaunchIsOneDriverCallAndNeverWaits) {
  long calls = 0;
  program.body = [&](Code &code) {
    long before = count();
    for (int i = 0; i < 100; ++i) {
      float *temporary = code.allocBytes(4000, DISC_RAL_CALL_ALLOC_DEVICE);
      code.launch(1, temporary);
      code.dealloc(temporary);
      code.dealloc(code.allocBytes(16));
    }
    calls = count() - before;
    code.wait();
    before = count();
    code.wait();
    EXPECT_EQ(count(), before);
  };
  Execution execution = start(program, cuda);
  execution.run(0, viewOf(data));
  execution.run(0, viewOf(data));
  EXPECT_EQ(calls, 100);
  EXPECT_EQ(count("cuMemAlloc"), 2);
  EXPECT_EQ(count("cuModuleLoadDataEx"), 1);
  EXPECT_EQ(count("cuStreamCreate"), 1);
}

TEST_F(CudaTest, FreedManagedMemoryWaitsForTheQueue) {
  program.body = [](Code &code) {
    for (int i = 0; i < 3; ++i) {
      float *shared = code.allocBytes(4, DISC_RAL_CALL_ALLOC_MANAGED);
      *shared = 1;
      code.launch(1, shared);
      code.dealloc(shared);
    }
    EXPECT_EQ(count("cuStreamSynchronize"), 0);
  };
  start(program, cuda).run(0, viewOf(data));
}

TEST_F(CudaTest, HeldMemoryIsGivenUpWhenTheGpuIsFull) {
  disc_ral_standin_reset(1, 80, 3 << 20);
  program.body = [](Code &code) {
    for (const char *kind :
         {DISC_RAL_CALL_ALLOC_MANAGED, DISC_RAL_CALL_ALLOC_MANAGED,
          DISC_RAL_CALL_ALLOC_DEVICE}) {
      float *large = code.allocBytes(2 << 20, kind);
      code.launch(1, large);
      code.dealloc(large);
    }
  };
  Context context(cuda);
  Execution(load(context, program)).run(0, viewOf(data));
  long freed = count("cuMemFree");
  disc_ral_context_trim(context.get());
  EXPECT_EQ(count("cuMemFree"), freed + 2);
}

TEST_F(CudaTest, AnInputThatTheHostTouchesTooIsManaged) {
  program.inputs[0].access |= DISC_RAL_ACCESS_HOST_WRITE;
  program.body = [](Code &code) {
    code.receive<Vector>(0)(0) *= 10;
    addOne(code);
    code.wait();
    code.receive<Vector>(0)(1) *= 10;
  };
  start(program, cuda).run(0, viewOf(data));
  EXPECT_EQ(data, (Floats{11, 30}));
  EXPECT_EQ(count("cuMemAllocManaged"), 1);
}

TEST_F(CudaTest, OnlyAWrittenInputsOwnElementsComeBack) {
  Type strided =
      Type::strided(DISC_RAL_F32, {dynamic}, {dynamic}, 0, kernelWrite);
  program.inputs = {strided, Type::dense(DISC_RAL_F32, {1}, kernelRead),
                    Type::dense(DISC_RAL_F32, {1})};
  data = {1, 2, 3};
  float untouched = 0;
  program.body = [&](Code &code) {
    code.launch(3, code.receive<Vector>(0).data());
    EXPECT_EQ(code.receive<Vector>(2).data(), &untouched);
  };
  void *readOnly =
      mmap(nullptr, 4, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  start(program, cuda)
      .run(0, Vector{nullptr, data.data(), 0, {2}, {2}},
           Vector::dense(static_cast<float *>(readOnly), {1}),
           Vector::dense(&untouched, {1}));
  munmap(readOnly, 4);
  EXPECT_EQ(data, (Floats{2, 2, 4}));
}

TEST_F(CudaTest, LargeSharedMemoryIsOptedInToOnce) {
  int32_t shared = 48 * 1024 - 1;
  program.kernels[0].staticShared = 1;
  program.body = [&](Code &code) {
    code.launchWith(0, {1, 1, 1}, {1, 1, 1}, shared,
                    code.receive<Vector>(0).data());
  };
  Execution execution = start(program, cuda);
  for (long expected : {0, 1, 1}) {
    execution.run(0, viewOf(data));
    EXPECT_EQ(count("cuFuncSetAttribute"), expected);
    ++shared;
  }
  shared = 163 * 1024;
  EXPECT_ERROR(execution.run(0, viewOf(data)),
               "1 of static shared memory are over this GPU's limit of 166912");
}

TEST_F(CudaTest, EachDeviceWorksAndTheCurrentContextIsKept) {
  disc_ral_module_descriptor_t &descriptor = program.build();
  CUdevice device = 0;
  CUcontext mine = nullptr, current = nullptr;
  cuInit(0);
  cuDeviceGet(&device, 0);
  cuDevicePrimaryCtxRetain(&mine, device);
  cuCtxPushCurrent(mine);
  auto options = Context::optionsFor(cuda);
  for (int ordinal : {1, 0}) {
    options.device_ordinal = ordinal;
    Execution(Module(Context(options), descriptor)).run(0, viewOf(data));
    cuCtxGetCurrent(&current);
    EXPECT_EQ(current, mine);
  }
  EXPECT_EQ(data, (Floats{3, 4}));
  options.device_ordinal = 2;
  EXPECT_ERROR(Context(options), "no CUDA device 2: the driver sees 2 devices");
  cuCtxPopCurrent(&current);
  cuDevicePrimaryCtxRelease(device);
}

TEST_F(CudaTest, AHandlerQueuesOnTheExecutionsStream) {
  Context context(cuda);
  registerHandler(context, "clear", "gpu", [](Call call, Vector view) {
    EXPECT_EQ(call.device(), cuda);
    cuMemsetD32Async(reinterpret_cast<CUdeviceptr>(view.data()), 0, 1,
                     static_cast<CUstream>(call.stream()));
  });
  program.body = [](Code &code) {
    addOne(code);
    code.wait();
    code.call("clear___gpu___pvoid_m1df32___void", code.receive<Vector>(0));
  };
  Execution(load(context, program)).run(0, viewOf(data));
  EXPECT_EQ(data, (Floats{0, 3}));
}

TEST_F(CudaTest, DriverErrorsNameTheKernel) {
  Execution execution = start(program, cuda);
  disc_ral_standin_fail("cuLaunchKernel", 0,
                        CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  EXPECT_ERROR(execution.run(0, viewOf(data)),
               "test.mlir:2:3: cannot launch kernel 'kernels::addOne': "
               "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES (the launch needs");
  disc_ral_standin_fail("cuStreamSynchronize", 0, CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_ERROR(execution.run(0, viewOf(data)),
               "since the last wait: 'kernels::addOne' at test.mlir:9:5\n  the "
               "CUDA context is lost");
#if CUDA_VERSION >= 12000
  disc_ral_standin_fail("cuLaunchKernel", 0, CUDA_ERROR_MPS_CLIENT_TERMINATED);
  EXPECT_ERROR(execution.run(0, viewOf(data)), "the CUDA context is lost");
#endif
  EXPECT_EQ(data, (Floats{1, 2}));
}

TEST_F(CudaTest, AnyDriverCallMayFail) {
  static const float initial = 5;
  program.results = {Type::dense(DISC_RAL_F32, {2})};
  program.globals = {
      {sizeof(disc_ral_global_t), DISC_RAL_MEMORY_DEVICE, 4, 4, &initial, "g"}};
  program.body = [](Code &code) {
    addOne(code);
    Vector pinned = code.alloc({2}),
           managed = code.alloc({2}, DISC_RAL_CALL_ALLOC_MANAGED);
    code.fill(managed, 0.0f);
    code.callOnView(DISC_RAL_CALL_HOST_REGISTER, pinned);
    code.copy(pinned, code.receive<Vector>(0));
    code.launchWith(0, {2, 1, 1}, {1, 1, 1}, 60000, pinned.data());
    code.copy(managed, pinned);
    code.dealloc(pinned.allocated);
    code.send(0, managed);
  };
  disc_ral_module_descriptor_t &descriptor = program.build();

  for (long skip = 0;; ++skip) {
    SetUp();
    disc_ral_standin_fail(nullptr, skip, CUDA_ERROR_UNKNOWN);
    std::string error = errorOf([&] {
      Execution execution(Module(Context(cuda), descriptor));
      auto run = [&] {
        data = {1, 2};
        execution.run(0, viewOf(data));
        EXPECT_EQ(elementsOf(execution.result().memref<float, 1>()),
                  (Floats{3, 4}));
      };
      try {
        run();
      } catch (const Error &) {
        EXPECT_EQ(errorOf(run), "no error");
        throw;
      }
    });
    if (!disc_ral_standin_failed()) {
      EXPECT_EQ(error, "no error");
      EXPECT_GT(skip, 50);
      return;
    }
    std::string failed = disc_ral_standin_failed(),
                problems = disc_ral_standin_take_problems();
    SCOPED_TRACE(failed);
    // Clean-up has nobody to tell, and without a context it cannot be done.
    if (error == "no error" && failed == "cuCtxPushCurrent")
      continue;
    EXPECT_EQ(problems, "");
    if (error == "no error")
      EXPECT_CONTAINS("cuCtxPopCurrent cuDevicePrimaryCtxRelease cuMemFree "
                      "cuModuleUnload cuStreamDestroy "
                      "cuThreadExchangeStreamCaptureMode",
                      failed);
    else
      EXPECT_CONTAINS(error, "CUDA_ERROR_UNKNOWN");
  }
}

TEST_F(CudaTest, ThePlainestMistakesInABinaryFailAtLoad) {
  auto attempt = [&](const std::string &entry) {
    Program other({}, {}, {});
    std::string ptx = ".version 7.0\n.target sm_80\n.entry " + entry;
    other.kernels = program.kernels;
    other.images = {
        {sizeof(disc_ral_image_t), 0, 0, 0, ptx.c_str(), ptx.size() + 1}};
    return errorOf([&] { (void)Module(Context(), other.build()); });
  };
  EXPECT_CONTAINS(
      attempt("other() {}"),
      "test.mlir:9:5: kernel 'kernels::addOne': cannot find 'addOne'");
  EXPECT_CONTAINS(attempt("addOne() {}"),
                  "takes 0 parameters, but the launch passes 1");
  EXPECT_CONTAINS(attempt("addOne(.param .u32 a) {}"),
                  "parameter 0 takes 4 bytes");
  EXPECT_CONTAINS(
      attempt("addOne("),
      "CUDA_ERROR_INVALID_PTX (the PTX does not compile): line 3 of the PTX");
}

TEST_F(CudaTest, TheBestImageIsTriedFirst) {
  // Each image has a parameter of its own size, which the error then shows.
  auto add = [&](int32_t format, int32_t arch, int32_t suffix, int size) {
    addImage(format, arch, suffix,
             runtime::concat(
                 ".version 7.0\n.target sm_50\n.entry addOne(.param .b8 p[",
                 size, "]) {}"));
  };
  add(DISC_RAL_IMAGE_PTX, 70, 0, 11);
  add(DISC_RAL_IMAGE_PTX, 80, 0, 12);
  add(DISC_RAL_IMAGE_CUBIN, 80, 0, 13);
  add(DISC_RAL_IMAGE_CUBIN, 86, 0, 14);
  add(DISC_RAL_IMAGE_PTX, 90, 'a', 15);
  add(DISC_RAL_IMAGE_PTX, 100, 'f', 16);
  disc_ral_module_descriptor_t &descriptor = program.build();
  for (auto [arch, size] : {std::pair(75, 11),
                            {80, 13},
                            {89, 14},
                            {90, 15},
                            {103, 16},
                            {120, 12}}) {
    disc_ral_standin_reset(1, arch, 0);
    EXPECT_ERROR(Module(Context(cuda), descriptor),
                 runtime::concat("takes ", size, " bytes"));
  }
  disc_ral_standin_fail("cuModuleLoadDataEx", 0,
                        CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  EXPECT_ERROR(Module(Context(cuda), descriptor), "takes 11 bytes");
}

TEST_F(CudaTest, RunsWhatNvccBuilt) {
  program.devices = {cuda};
  program.kernels = {{"scale", {4, pointer, 8}, nullptr}};
  program.body = [](Code &code) {
    // With the kernel's 128 static bytes, this needs opting in.
    code.launchWith(0, {1, 1, 1}, {32, 1, 1}, 48 * 1024 - 127, 2.0f,
                    code.receive<Vector>(0).data(), int64_t(2));
  };
  addImage(DISC_RAL_IMAGE_UNKNOWN, 0, 0, "");
  disc_ral_module_descriptor_t &descriptor = program.build();
  auto attempt = [&](const char *format, int arch) {
    std::string content =
        host::readFile(runtime::concat(DISC_RAL_NVCC_OUTPUT, ".", format));
    program.images[0].data = content.c_str();
    disc_ral_standin_reset(1, arch, 1 << 20);
    return errorOf([&] {
      data = {1, 2};
      Execution(Module(Context(), descriptor)).run(0, viewOf(data));
      EXPECT_EQ(data, (Floats{2, 4}));
      EXPECT_EQ(count("cuFuncSetAttribute"), 1);
    });
  };
  for (const char *format : {"cubin", "fatbin", "ptx"})
    EXPECT_CONTAINS(attempt(format, 75), "CUDA_ERROR_NO_BINARY_FOR_GPU");
  EXPECT_CONTAINS(attempt("cubin", 90), "CUDA_ERROR_NO_BINARY_FOR_GPU");
  for (int arch : {86, 90}) {
    EXPECT_EQ(attempt("ptx", arch), "no error");
#ifdef DISC_RAL_STANDIN_HAS_ZSTD
    EXPECT_EQ(attempt("fatbin", arch), "no error");
#endif
  }

  // A cubin alone gets as far as the launch, which the stand-in cannot run.
  EXPECT_CONTAINS(attempt("cubin", 86), "CUDA_ERROR_NOT_SUPPORTED");
  EXPECT_EQ(count("cuFuncSetAttribute"), 1);
  EXPECT_CONTAINS(disc_ral_standin_take_problems(), "no PTX beside it");
}
