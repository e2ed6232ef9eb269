//===- Kernels.cpp - Times one kernel beside its twins --------------------===//

#include "CPU/ThreadPool.h"
#include "Kernels/Workloads.h"
#include "Support/Timing.h"

#include <algorithm>

using namespace disc_ral;
using namespace disc_ral::bench;

namespace {
class OurSide {
public:
  OurSide(const Settings &settings, const Workload &workload)
      : module(settings.createContext(),
               settings.getBundle(settings.getText("kernel"))),
        execution(module), entry(module.findEntry()),
        buffers(workload.buffers) {
    for (Array &buffer : buffers)
      inputs.push_back(buffer.asInput());
    for (const float &scalar : workload.scalars)
      inputs.push_back(valueOf(scalar));
  }

  void run() {
    check(disc_ral_execution_run(execution.get(), entry, inputs.data(),
                                 inputs.size()));
  }

  const std::vector<Array> &getBuffers() const { return buffers; }

private:
  Module module;
  Execution execution;
  uint32_t entry;
  std::vector<Array> buffers;
  std::vector<disc_ral_value_t> inputs;
};

/// Shares out the blocks as the runtime does, and with the same kind of pool.
class HandSide {
public:
  HandSide(const Settings &settings, Workload workload)
      : workload(std::move(workload)), pool(settings.getNumber("threads")) {}

  void run() {
    next = 0;
    pool.run(takeBlocks, this, pool.getThreads() - 1, scratch);
  }

  const std::vector<Array> &getBuffers() const { return workload.buffers; }

private:
  static void takeBlocks(void *job, runtime::Scratch &) noexcept {
    HandSide &self = *static_cast<HandSide *>(job);
    int64_t across = self.workload.grid[0], down = self.workload.grid[1];
    int64_t blocks = across * down,
            shares = int64_t{4} * self.pool.getThreads();
    for (int64_t block = self.next; block < blocks; block = self.next) {
      int64_t end = block + std::max<int64_t>(1, (blocks - block) / shares);
      if (!self.next.compare_exchange_weak(block, end))
        continue;
      for (int64_t x = block % across, y = block / across; block < end;
           ++block) {
        self.workload.byHand(self.workload, x, y);
        if (++x == across)
          x = 0, ++y;
      }
    }
  }

  Workload workload;
  runtime::ThreadPool pool;
  runtime::Scratch scratch;
  alignas(64) std::atomic<int64_t> next = 0;
};

class PoclSide {
public:
  PoclSide(const Settings &settings, const Workload &workload,
           const ClDevice &device, const std::string &indexType)
      : workload(workload), device(device),
        kernel(device, settings.getText("sources"), settings.getText("kernel"),
               "-Dindex_t=" + indexType) {
    for (const Array &buffer : workload.buffers)
      kernel.addBuffer(buffer.data(), buffer.bytes());
    for (float scalar : workload.scalars)
      kernel.addScalar(scalar);
    for (int32_t extent : workload.extents)
      kernel.addScalar(extent);
  }

  void run() const {
    kernel.enqueue(workload.grid);
    device.finish();
  }

  /// The largest error of any of `buffers` against this side's.
  double errorOf(const std::vector<Array> &buffers) const {
    double worst = 0;
    for (size_t i = 0; i < workload.buffers.size(); ++i) {
      Array reference = workload.buffers[i];
      kernel.readBuffer(i, reference.data(), reference.bytes());
      worst = std::max(worst, buffers[i].errorAgainst(reference));
    }
    return worst;
  }

private:
  const Workload &workload;
  const ClDevice &device;
  ClKernel kernel;
};
} // namespace

static std::string formatShape(const Shape &shape) {
  std::string text;
  for (int64_t extent : shape)
    text += (text.empty() ? "" : "x") + std::to_string(extent);
  return text;
}

static void measure(const Settings &settings) {
  Workload workload =
      makeWorkload(settings.getText("kernel"), settings.getNumber("quick"));
  OurSide ours(settings, workload);
  HandSide hand(settings, workload);
  // A CUDA programmer indexes with `int`, and MLIR with 64 bits. Whether PoCL
  // vectorises a kernel can depend on that, so it gets to try both.
  ClDevice device(settings);
  PoclSide narrow(settings, workload, device, "int");
  PoclSide wide(settings, workload, device, "long");
  auto compare = [&](const auto &side) {
    return std::max(narrow.errorOf(side.getBuffers()),
                    wide.errorOf(side.getBuffers()));
  };

  // If the untouched output passed, so would a kernel that does nothing.
  narrow.run();
  wide.run();
  if (compare(ours) <= workload.tolerance)
    throw std::runtime_error("the results agree before our kernel has run");
  ours.run();
  hand.run();
  double firstError = compare(ours);

  std::vector<double> seconds =
      timeInTurns({[&] { ours.run(); }, [&] { narrow.run(); },
                   [&] { wide.run(); }, [&] { hand.run(); }},
                  settings.getNumber("repetitions"));
  Record()
      .add("size", formatShape(workload.size))
      .add("ours", seconds[0])
      .add("int", seconds[1])
      .add("long", seconds[2])
      .add("hand", seconds[3])
      .add("error", std::max(firstError, compare(ours)))
      .add("hand_error", compare(hand))
      .add("tolerance", workload.tolerance)
      .print();
}

int main(int argc, char **argv) { return runProgram(argc, argv, measure); }
