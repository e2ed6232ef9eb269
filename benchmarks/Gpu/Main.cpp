//===- Main.cpp - Runs our kernels and their peers on a CUDA driver -------===//
//
// usage: disc-ral-gpu-benchmark MODE PLAN [PATTERN]
//
//   time      Checks and times each case whose name matches.
//   rehearse  The same, without the sides that need NVIDIA's libraries.
//   count     Runs each side once, for the stand-in to count, and prints the
//             most memory that the runtime held.
//
//===----------------------------------------------------------------------===//

#include "Trial.h"

#include <cstdio>
#include <filesystem>
#include <fnmatch.h>

using namespace bench;

namespace {
/// An allocator that knows the most bytes that it has had out at once.
struct Meter {
  static void *allocate(void *self, int32_t memory, size_t bytes, size_t) {
    CUdeviceptr address = 0;
    if (memory == DISC_RAL_MEMORY_DEVICE
            ? cuMemAlloc(&address, bytes)
            : cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL))
      return nullptr;
    auto &meter = *static_cast<Meter *>(self);
    meter.peak = std::max(meter.peak, meter.held += bytes);
    return reinterpret_cast<void *>(address);
  }

  static void deallocate(void *self, int32_t, void *pointer, size_t bytes) {
    cuMemFree(addressOf(pointer));
    static_cast<Meter *>(self)->held -= bytes;
  }

  size_t held = 0, peak = 0;
  disc_ral_allocator_t allocator = {sizeof(allocator),
                                    1 << DISC_RAL_MEMORY_DEVICE |
                                        1 << DISC_RAL_MEMORY_MANAGED,
                                    this, allocate, deallocate};
};

struct Tally {
  int cases = 0, failed = 0, skipped = 0, targets = 0, met = 0;
};
} // namespace

static void report(const std::string &name, const Trial &trial, Tally &tally) {
  const Entrant *ours = trial.find("ours");
  bool hasFailed = false;
  for (const Entrant &entrant : trial.getEntrants())
    hasFailed |= !entrant.failure.empty();
  tally.failed += hasFailed;
  std::printf("%s %s\n", hasFailed ? "FAIL" : "PASS", name.c_str());
  for (const Entrant &entrant : trial.getEntrants()) {
    const char *side = entrant.planned.name.c_str();
    if (!entrant.failure.empty())
      std::printf("  %-15s failed: %s\n", side, entrant.failure.c_str());
    if (!entrant.whySkipped.empty())
      std::printf("  %-15s skipped: %s\n", side, entrant.whySkipped.c_str());
    tally.skipped += !entrant.whySkipped.empty();
    if (!entrant.microseconds)
      continue;
    std::printf("  %-15s %10.1f us", side, entrant.microseconds);
    if (ours && ours != &entrant && ours->microseconds) {
      double percent = 100 * entrant.microseconds / ours->microseconds;
      std::printf("  ours has %4.0f%% of its speed", percent);
      if (double target = entrant.planned.target) {
        std::printf(", and %s the target of %.0f%%",
                    percent >= target ? "meets" : "misses", target);
        ++tally.targets;
        tally.met += percent >= target;
      }
    }
    std::printf("\n");
  }
}

int main(int argc, char **argv) try {
  std::string mode = argc == 3 || argc == 4 ? argv[1] : "";
  if (mode != "time" && mode != "rehearse" && mode != "count")
    throw std::runtime_error(
        "usage: disc-ral-gpu-benchmark time|rehearse|count PLAN [PATTERN]");
  plan::Plan plan = plan::read(argv[2]);
  std::filesystem::current_path(
      std::filesystem::absolute(argv[2]).parent_path());
  Application application;
  CUmodule peers = nullptr;
  require(cuModuleLoadDataEx(&peers, plan::readFile(plan.peers).c_str(), 0,
                             nullptr, nullptr));

  Tally tally;
  for (const plan::Case &planned : plan.cases) {
    if (argc == 4 && fnmatch(argv[3], planned.name.c_str(), 0))
      continue;
    ++tally.cases;
    try {
      Meter meter;
      Trial trial(planned, application, peers,
                  mode == "count" ? &meter.allocator : nullptr, mode != "time");
      if (mode == "count")
        std::printf("peak %zu\n", meter.peak);
      else
        trial.time();
      report(planned.name, trial, tally);
    } catch (const std::exception &error) {
      std::printf("FAIL %s\n  %s\n", planned.name.c_str(), error.what());
      ++tally.failed;
    }
    std::fflush(stdout);
  }
  cuModuleUnload(peers);
  if (!tally.cases)
    throw std::runtime_error("no case of the plan matches");
  std::printf("%d cases, %d failed; %d sides skipped; %d of %d targets met\n",
              tally.cases, tally.failed, tally.skipped, tally.met,
              tally.targets);
  return tally.failed != 0;
} catch (const std::exception &error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
