//===- CpuTest.cpp - Launches on the CPU, and printing --------------------===//

#include "Core/Printer.h"
#include "Support/Testing.h"

#include <atomic>
#include <condition_variable>
#include <set>
#include <sys/wait.h>
#include <thread>

using namespace disc_ral;
using namespace disc_ral::test;

namespace {

/// Runs one kernel, whose plan and items a test gives.
struct CpuTest : RuntimeTest {
  using Item =
      std::function<void(const disc_ral_cpu_launch_t *, int64_t, void *)>;

  void start(int threads) {
    Kernel kernel{"k", {pointer}, nullptr};
    kernel.plan = [](const disc_ral_cpu_launch_t *launch,
                     disc_ral_cpu_plan_t *plan) {
      *plan = parameter<CpuTest *>(launch, 0)->plan;
    };
    kernel.run = [](const disc_ral_cpu_launch_t *launch, int64_t begin,
                    int64_t end, void *scratch) {
      for (int64_t index = begin; index < end; ++index)
        parameter<CpuTest *>(launch, 0)->item(launch, index, scratch);
    };
    program.kernels = {kernel};
    auto options = Context::optionsFor(DISC_RAL_DEVICE_CPU);
    options.threads = threads;
    options.print = [](void *self, const char *text, size_t size) {
      static_cast<CpuTest *>(self)->printed.emplace(text, size);
    };
    options.print_user_data = this;
    execution.emplace(load(Context(options), program));
  }

  void launch(int64_t items, int64_t cost, int64_t scratchBytes, Item newItem) {
    plan = {sizeof(plan), items, scratchBytes, cost};
    item = std::move(newItem);
    execution->run(0);
  }

  /// Holds each item until `wanted` threads have one. Returns how many distinct
  /// scratch buffers they had. The timeout only keeps a failure from hanging.
  size_t gather(size_t wanted) {
    std::mutex mutex;
    std::condition_variable arrived;
    std::set<void *> scratches;
    launch(wanted, 1000000, 1000, [&](auto, int64_t, void *scratch) {
      EXPECT_EQ(reinterpret_cast<uintptr_t>(scratch) %
                    DISC_RAL_SCRATCH_ALIGNMENT,
                0u);
      std::memset(scratch, 1, 1000);
      std::unique_lock lock(mutex);
      scratches.insert(scratch);
      arrived.notify_all();
      arrived.wait_for(lock, std::chrono::seconds(60),
                       [&] { return scratches.size() == wanted; });
    });
    return scratches.size();
  }

  Program program{{}, {}, [this](Code &code) { code.launch(1, this); }};
  std::optional<Execution> execution;
  disc_ral_cpu_plan_t plan = {};
  Item item;
  std::multiset<std::string> printed;
};

} // namespace

TEST_F(CpuTest, EveryItemRunsOnce) {
  start(4);
  for (int64_t cost : {int64_t(1), int64_t(700), INT64_MAX}) {
    for (int64_t items : {0, 1, 2, 3, 31, 1000, 40001}) {
      std::vector<int> visits(items);
      launch(items, cost, 0,
             [&](auto, int64_t index, void *) { ++visits[index]; });
      EXPECT_EQ(visits, std::vector<int>(items, 1));
    }
  }
}

TEST_F(CpuTest, ASmallLaunchStaysOnTheCallingThread) {
  start(4);
  ASSERT_EQ(gather(4), 4u);
  std::thread::id caller = std::this_thread::get_id();
  launch(1000, 1, 0, [&](auto, int64_t, void *) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
  });
}

TEST_F(CpuTest, ThePoolWorksOnBothSidesOfAFork) {
  start(3);
  ASSERT_EQ(gather(3), 3u);
  pid_t child = fork();
  if (child == 0) {
    bool helped = gather(3) == 3;
    execution.reset();
    _exit(helped ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(gather(3), 3u);
}

TEST_F(CpuTest, FailuresInALaunchAreErrors) {
  start(2);
  for (int64_t cost : {1, 1000000}) {
    EXPECT_ERROR(launch(8, cost, int64_t(1) << 60,
                        [](auto, int64_t, void *) { ADD_FAILURE(); }),
                 "bytes of scratch memory for kernel 'kernels::k'");
    auto failing = [](const disc_ral_cpu_launch_t *running, int64_t, void *) {
      running->fail(running, "bad index", "kernel.mlir:7:1");
      running->fail(running, "later", nullptr);
    };
    EXPECT_EQ(errorOf([&] { launch(8, cost, 0, failing); }),
              "kernel.mlir:7:1: kernel 'kernels::k' failed: bad index");
  }
  EXPECT_EQ(gather(2), 2u);
}

TEST_F(CpuTest, EachPrintIsOneWrite) {
  start(4);
  launch(3, 1000000, 0,
         [](const disc_ral_cpu_launch_t *running, int64_t index, void *) {
           running->print(running, "item %d.\n", "i", &index);
         });
  EXPECT_EQ(printed, (std::multiset<std::string>{"item 0.\n", "item 1.\n",
                                                 "item 2.\n"}));
}

template <typename... Ts>
static std::string format(const char *text, Ts... values) {
  std::string kinds, bytes, output;
  ((kinds += std::is_integral_v<Ts> ? 'i' : 'f'), ...);
  [[maybe_unused]] auto append = [&](auto wide) {
    bytes.append(reinterpret_cast<char *>(&wide), 8);
  };
  (append(std::conditional_t<std::is_integral_v<Ts>, int64_t, double>(values)),
   ...);
  auto sink = [](void *to, const char *piece, size_t size) {
    static_cast<std::string *>(to)->append(piece, size);
  };
  runtime::Printer(sink, &output).print(text, kinds.c_str(), bytes.data());
  return output;
}

TEST(PrinterTest, FollowsC) {
  EXPECT_EQ(format("%d%% %5i|%-4u|%03x %c", -1, 2, 3, 255, 65),
            "-1%     2|3   |0ff A");
  EXPECT_EQ(format("%f %.2e %g %+8.3lf", 1.5, 1234.0, 0.25, 2.0),
            "1.500000 1.23e+03 0.25   +2.000");
  EXPECT_EQ(format("%hhd %hu %u %lld %zx", 255, -1, -1, int64_t(1) << 40, -1),
            "-1 65535 4294967295 1099511627776 ffffffffffffffff");
  EXPECT_EQ(format("%*d|%.*f|%p", -3, 7, 1, 0.55, 16), "7  |0.6|0x10");
}

TEST(PrinterTest, SurvivesAnyMismatch) {
  EXPECT_EQ(format("%d %f %lld", 2.75, 3, 1e300),
            "2 3.000000 9223372036854775807");
  EXPECT_EQ(format("%s %n %d", 1, 2, 3), "%s %n 3");
  EXPECT_EQ(format("%d %d %y %1$d %", 1), "1 %d %y %1$d %");
  EXPECT_EQ(format("none", 1, 2.0), "none");
}

TEST(PrinterTest, PrintsAWideFieldWholeOrFails) {
  EXPECT_EQ(format("<%06000d>", 7), "<" + std::string(5999, '0') + "7>");
  EXPECT_EQ(format("%*c|", -5000, 65), "A" + std::string(4999, ' ') + "|");
  EXPECT_EQ(format("%--++  ##00.99999f", -1e308).size(), 100310u);
  EXPECT_EQ(format("%1048576d", 1).size(), 1048576u);
  EXPECT_EQ(format("%.*f", -2000000, 0.5), "0.500000");
  EXPECT_THROW(format("%99999999999d", 1), disc_ral::runtime::Error);
  EXPECT_THROW(format("%.1048577f", 1.0), disc_ral::runtime::Error);
  EXPECT_THROW(format("%*d", -1048577, 1), disc_ral::runtime::Error);
}
