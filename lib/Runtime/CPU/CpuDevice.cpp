//===- CpuDevice.cpp - Runs kernels on the host ---------------------------===//

#include "CPU/Checker.h"
#include "CPU/ThreadPool.h"
#include "Core/Device.h"
#include "Core/Error.h"
#include "Core/Printer.h"

#include <algorithm>
#include <optional>

using namespace disc_ral::runtime;

/// In nanoseconds. Below this, waking a worker costs about what it saves.
static constexpr int64_t minParallelCost = 20000;
/// In nanoseconds. Keeps contention on the shared counter negligible.
static constexpr int64_t minChunkCost = 2000;

namespace {

/// One launch. It starts with what the kernel sees, so that the kernel's
/// callbacks can find the rest.
class RunningLaunch : public disc_ral_cpu_launch_t {
public:
  RunningLaunch(const Launch &launch, Printer &printer)
      : disc_ral_cpu_launch_t{
            sizeof(disc_ral_cpu_launch_t),
            uint32_t(launch.sharedBytes),
            {launch.grid[0], launch.grid[1], launch.grid[2]},
            {launch.block[0], launch.block[1], launch.block[2]},
            launch.parameters,
            onPrint,
            onFail,
            {launch.cluster[0], launch.cluster[1], launch.cluster[2]},
            &offeredChecks},
        launch(launch), kernel(*launch.kernel), printer(printer) {}

  void run(ThreadPool &pool, Scratch &scratch,
           const std::vector<Input> *inputs) {
    kernel.plan(this, &plan);
    if (isChecked)
      runChecked(scratch, inputs);
    else if (plan.items > 1 && pool.getThreads() > 1 &&
             double(plan.items) * double(plan.item_cost) >= minParallelCost)
      runInParallel(pool, scratch);
    else if (plan.items > 0 && reserve(scratch))
      kernel.run(this, 0, plan.items, scratch.get());
    if (error)
      throw Error(std::move(*error));
  }

private:
  static RunningLaunch &from(const disc_ral_cpu_launch_t *launch) {
    return *static_cast<RunningLaunch *>(
        const_cast<disc_ral_cpu_launch_t *>(launch));
  }

  /// Runs `body`, and keeps what it throws if that is the first failure.
  template <typename Body>
  void guard(Body body) noexcept {
    try {
      body();
    } catch (...) {
      if (!failed.exchange(true))
        error = currentError();
    }
  }

  static void onPrint(const disc_ral_cpu_launch_t *launch, const char *format,
                      const char *kinds, const void *values) {
    RunningLaunch &self = from(launch);
    self.guard([&] { self.printer.print(format, kinds, values); });
  }

  static void onFail(const disc_ral_cpu_launch_t *launch, const char *message,
                     const char *location) {
    RunningLaunch &self = from(launch);
    if (self.failed.load(std::memory_order_relaxed))
      return;
    self.guard([&] { throwKernelFailure(self.kernel, message, location); });
  }

  static void onBeginChecks(const disc_ral_cpu_launch_t *launch) {
    from(launch).isChecked = true;
  }

  /// All that a kernel's plan sees of the checks.
  static constexpr disc_ral_cpu_checks_t offeredChecks = {
      sizeof(disc_ral_cpu_checks_t),
      0,
      onBeginChecks,
      nullptr,
      nullptr,
      nullptr,
      nullptr,
      nullptr,
      nullptr};

  /// In order and on one thread, so that every run finds the same fault.
  [[gnu::cold, gnu::noinline]] void
  runChecked(Scratch &scratch, const std::vector<Input> *inputs) {
    if (!reserve(scratch))
      return;
    Checker checker(launch, inputs, scratch.get(), plan.scratch_bytes);
    checks = &checker;
    for (int64_t block = 0; block < plan.items && !failed; ++block)
      checker.runBlock(*this, block);
    checks = &offeredChecks;
  }

  bool reserve(Scratch &scratch) noexcept {
    if (scratch.reserve(plan.scratch_bytes))
      return true;
    guard([&] {
      throwError(DISC_RAL_ERROR_OUT_OF_MEMORY, "cannot allocate ",
                 plan.scratch_bytes, " bytes of scratch memory for kernel '",
                 kernel.name, "'");
    });
    return false;
  }

  void runInParallel(ThreadPool &pool, Scratch &scratch) {
    minChunk = std::max<int64_t>(1, minChunkCost /
                                        std::max<int64_t>(1, plan.item_cost));
    int64_t threads =
        std::clamp<int64_t>(plan.items / minChunk, 1, pool.getThreads());
    shares = 4 * threads;
    pool.run(takeChunks, this, threads - 1, scratch);
  }

  /// Chunks shrink with what remains: long ones stream well through memory, and
  /// short ones at the end let the threads finish together.
  static void takeChunks(void *job, Scratch &scratch) noexcept {
    RunningLaunch &self = *static_cast<RunningLaunch *>(job);
    int64_t items = self.plan.items;
    int64_t begin = self.next.load(std::memory_order_relaxed);
    if (begin >= items || !self.reserve(scratch))
      return;
    while (begin < items && !self.failed.load(std::memory_order_relaxed)) {
      int64_t left = items - begin;
      int64_t end =
          begin + std::min(left, std::max(self.minChunk, left / self.shares));
      if (!self.next.compare_exchange_weak(begin, end,
                                           std::memory_order_relaxed))
        continue;
      self.kernel.run(&self, begin, end, scratch.get());
      begin = self.next.load(std::memory_order_relaxed);
    }
  }

  const Launch &launch;
  const disc_ral_kernel_t &kernel;
  Printer &printer;
  disc_ral_cpu_plan_t plan = {sizeof(plan), 0, 0, 0};
  bool isChecked = false;
  int64_t minChunk = 1;
  int64_t shares = 1;
  std::atomic<bool> failed{false};
  std::optional<Error> error;
  /// Last, and so a cache line away from the fields that kernels read.
  std::atomic<int64_t> next{0};
};

struct CpuDevice final : Device {
  CpuDevice(int32_t threads, BlockPool &hostPool, Printer &printer)
      : threadPool(threads), hostPool(hostPool), printer(printer) {}
  std::unique_ptr<DeviceModule> load(const disc_ral_device_code_t &) override;

  ThreadPool threadPool;
  BlockPool &hostPool;
  Printer &printer;
};

/// Does everything at once, in host memory.
class CpuStream final : public Stream {
public:
  explicit CpuStream(CpuDevice &device) : device(device) {}

  void begin(std::vector<Input> &given, Completion) override {
    inputs = &given;
  }
  Ref<Block> allocate(int32_t, size_t bytes, size_t alignment) override {
    return device.hostPool.allocate(bytes, alignment);
  }
  void launch(const Launch &launch) override {
    RunningLaunch(launch, device.printer)
        .run(device.threadPool, scratch, inputs);
  }
  void copy(const View &to, const View &from) override { copyOnHost(to, from); }
  void fill(const View &to, const void *element) override {
    fillOnHost(to, element);
  }

private:
  CpuDevice &device;
  const std::vector<Input> *inputs = nullptr;
  /// The calling thread's.
  Scratch scratch;
};

/// The kernels are functions in the module, so there is nothing to load.
class CpuModule final : public DeviceModule {
public:
  explicit CpuModule(CpuDevice &device) : device(device) {}
  std::unique_ptr<Stream> createStream(void *given) override {
    if (given)
      throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
                 "a CUDA stream was given, but the module is on the CPU");
    return std::make_unique<CpuStream>(device);
  }

private:
  CpuDevice &device;
};

} // namespace

std::unique_ptr<DeviceModule> CpuDevice::load(const disc_ral_device_code_t &) {
  return std::make_unique<CpuModule>(*this);
}

std::unique_ptr<Device> disc_ral::runtime::createCpuDevice(int32_t threads,
                                                           BlockPool &hostPool,
                                                           Printer &printer) {
  return std::make_unique<CpuDevice>(threads, hostPool, printer);
}
