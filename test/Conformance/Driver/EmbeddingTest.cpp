//===- EmbeddingTest.cpp - The runtime inside a CUDA application ----------===//
//
// usage: disc-ral-embedding-tests BUNDLE, the bundle of embedding.mlir.
//
//===----------------------------------------------------------------------===//

#include "Application.h"

#include <dlfcn.h>
#include <filesystem>
#include <gtest/gtest.h>
#include <thread>

using namespace disc_ral;
using namespace disc_ral::test;
using Floats = std::vector<float>;

static std::string errorOf(const std::function<void()> &body) {
  try {
    body();
    return "no error";
  } catch (const Error &error) {
    return error.what();
  }
}

namespace {
struct Embedding : ::testing::Test {
  Application application;
  Context context{application.getOptions()};
  Module module{context, bundle};
  Execution execution{module, application.stream};
  uint32_t increment = module.findEntry("increment");
  uint32_t polynomial = module.findEntry("polynomial");
};
} // namespace

TEST_F(Embedding, WorkIsOrderedWithTheCallersOwn) {
  disc_ral_value_t data = application.upload({7, 8});
  require(cuMemsetD32Async(addressOf(data.data), 0, 1, application.stream));
  execution.enqueue(increment, data);
  execution.enqueue(increment, data);
  EXPECT_EQ(application.download(data), (Floats{2, 10}));
  execution.wait();
}

TEST_F(Embedding, AResultStaysOnTheDeviceAndFeedsTheNextRun) {
  execution.enqueue(polynomial, application.upload({0, 1}));
  execution.enqueue(polynomial, execution.result());
  ASSERT_EQ(execution.result().value().memory, DISC_RAL_MEMORY_DEVICE);
  EXPECT_EQ(application.download(execution.result().value()), (Floats{3, 13}));
}

TEST_F(Embedding, ARunThatWaitsBringsResultsToTheHost) {
  execution.run(polynomial, application.upload({3}));
  ASSERT_EQ(execution.result().value().memory, DISC_RAL_MEMORY_HOST);
  EXPECT_EQ((execution.result().memref<float, 1>()(0)), 13);
}

TEST_F(Embedding, TheCurrentContextIsKept) {
  Floats data = {1};
  Execution(Module(Context(DISC_RAL_DEVICE_CUDA), bundle))
      .run(increment, MemRef<float, 1>::dense(data.data(), {1}));
  EXPECT_EQ(data, Floats{2});
  CUcontext current = nullptr;
  require(cuCtxGetCurrent(&current));
  EXPECT_EQ(current, application.context);
}

TEST_F(Embedding, TheCallersAllocatorServesDeviceMemory) {
  struct Counts {
    int made = 0, freed = 0;
  } counts;
  disc_ral_allocator_t allocator = {
      sizeof(allocator), 1u << DISC_RAL_MEMORY_DEVICE, &counts,
      [](void *state, int32_t, size_t bytes, size_t) {
        CUdeviceptr pointer = 0;
        ++static_cast<Counts *>(state)->made;
        cuMemAlloc(&pointer, bytes);
        return reinterpret_cast<void *>(pointer);
      },
      [](void *state, int32_t, void *pointer, size_t) {
        ++static_cast<Counts *>(state)->freed;
        cuMemFree(addressOf(pointer));
      }};
  disc_ral_context_options_t options = application.getOptions();
  options.allocator = &allocator;
  {
    Execution own(Module(Context(options), bundle), application.stream);
    own.enqueue(polynomial, application.upload({2}));
    EXPECT_EQ(application.download(own.result().value()), Floats{7});
  }
  EXPECT_EQ(counts.made, 3);
  EXPECT_EQ(counts.freed, 3);
}

TEST_F(Embedding, AGraphReplaysWithItsOwnWorkspace) {
  disc_ral_value_t data = application.upload({0, 1});
  CUgraphExec graph = application.capture([&] {
    execution.enqueue(increment, data);
    execution.enqueue(polynomial, data);
  });
  Result result = execution.result();
  EXPECT_EQ(application.download(data), (Floats{0, 1}));
  for (const Floats &expected : {Floats{3, 7}, Floats{7, 13}}) {
    require(cuGraphLaunch(graph, application.stream));
    execution.enqueue(polynomial, application.upload({50, 60}));
    execution.wait();
    disc_ral_context_trim(context.get());
    EXPECT_EQ(application.download(result.value()), expected);
  }
}

TEST_F(Embedding, TheRuntimesOwnKernelMayLoadInACapture) {
  disc_ral_value_t data = application.upload({1, 2, 3});
  uint32_t reverse = module.findEntry("reverse");
  require(cuGraphLaunch(
      application.capture([&] { execution.enqueue(reverse, data); }),
      application.stream));
  EXPECT_EQ(application.download(execution.result().value()),
            (Floats{3, 2, 1}));
}

// The runtime relies on this to take back memory that another library had.
TEST_F(Embedding, AFreeWaitsForEveryStreamAndSparesACapture) {
  Floats large(1 << 24);
  CUdeviceptr busy = addressOf(application.upload(large).data), spare = 0;
  void *flag = nullptr;
  CUstream other = nullptr;
  require(cuMemHostAlloc(&flag, 4, CU_MEMHOSTALLOC_DEVICEMAP));
  require(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
  *static_cast<volatile int *>(flag) = 0;
  // The stand-in does nothing until it is awaited, and a GPU must be kept busy.
  for (int left = dlsym(RTLD_DEFAULT, "disc_ral_standin_reset") ? 1 : 900; left;
       --left)
    require(cuMemsetD32Async(busy, 7, large.size(), other));
  require(cuMemcpyAsync(addressOf(flag), busy, 4, other));
  application.capture([&] {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    require(cuThreadExchangeStreamCaptureMode(&mode));
    require(cuMemAlloc(&spare, 1));
    EXPECT_EQ(*static_cast<volatile int *>(flag), 0);
    require(cuMemFree(spare));
    EXPECT_EQ(*static_cast<volatile int *>(flag), 7);
    require(cuThreadExchangeStreamCaptureMode(&mode));
  });
  require(cuStreamDestroy(other));
  require(cuMemFreeHost(flag));
}

TEST_F(Embedding, AFailedAssertionComesAtTheWaitAndSparesTheContext) {
  disc_ral_value_t data = application.upload({-1});
  execution.enqueue(module.findEntry("check"), data);
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "failed: a value is negative",
                      errorOf([&] { execution.wait(); }));
  execution.enqueue(increment, data);
  execution.enqueue(module.findEntry("check"), data);
  EXPECT_EQ(errorOf([&] { execution.wait(); }), "no error");
}

/// Another bundle of the suite.
static std::string findBundle(const char *name) {
  return std::filesystem::path(bundle).replace_filename(name);
}

TEST_F(Embedding, QueuedTextComesAtTheWaitOrAtTheEnd) {
  std::string text, line = "so far, so good\n";
  disc_ral_context_options_t options = application.getOptions();
  options.print_user_data = &text;
  options.print = [](void *sink, const char *piece, size_t size) {
    static_cast<std::string *>(sink)->append(piece, size);
  };
  Module prints(Context(options), findBundle("prints.so"));
  uint32_t entry = prints.findEntry("last_words");
  {
    Execution printing(prints, application.stream);
    CUgraphExec graph =
        application.capture([&] { printing.enqueue(entry, true); });
    require(cuGraphLaunch(graph, application.stream));
    require(cuGraphLaunch(graph, application.stream));
    EXPECT_EQ(text, "");
    printing.wait();
    EXPECT_EQ(text, line + line);
    printing.enqueue(entry, true);
  }
  EXPECT_EQ(text, line + line + line);
}

TEST_F(Embedding, DeepRecursionSparesTheContextAndUsesTheCallersStackSize) {
  auto recurse = [&](int64_t depth) {
    Module limits(context, findBundle("gpu-limits.so"));
    return errorOf(
        [&] { Execution(limits).run(limits.findEntry("mutual"), depth); });
  };
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "recursion is too deep",
                      recurse(10));
  EXPECT_EQ(recurse(4), "no error");
  require(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 20 << 10));
  EXPECT_EQ(recurse(10), "no error");
}

TEST_F(Embedding, ThreadsShareAContextOnEachGpu) {
  int count = 0;
  require(cuDeviceGetCount(&count));
  std::vector<std::thread> threads;
  for (int ordinal = count - 1; ordinal >= 0; --ordinal) {
    disc_ral_context_options_t options =
        Context::optionsFor(DISC_RAL_DEVICE_CUDA);
    options.device_ordinal = ordinal;
    auto shared = std::make_shared<Module>(Context(options), bundle);
    for (int index = 0; index < 4; ++index)
      threads.emplace_back([this, shared] {
        Execution own(*shared);
        for (int run = 0; run < 20; ++run) {
          float x = run;
          own.run(polynomial, MemRef<float, 1>::dense(&x, {1}));
          EXPECT_EQ((own.result().memref<float, 1>()(0)), x * x + x + 1);
        }
      });
  }
  for (std::thread &thread : threads)
    thread.join();
}
