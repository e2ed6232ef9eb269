//===- Grid.cpp - Spreads a launch over the cores -------------------------===//

#include "Warp.h"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <sched.h>
#include <thread>

using namespace ptx;

/// A launch stays on one thread until it has run so many instructions. Short
/// ones thus pay for no thread, and take their blocks in a fixed order.
static constexpr uint64_t soloInstructions = 100000;
/// About as many as the largest GPU has under way at once.
static constexpr uint64_t maxResidentThreads = 1 << 18;

static unsigned countCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) ? 1 : CPU_COUNT(&cores);
}

namespace {
class Grid {
public:
  Grid(const Program &program, const Launch &launch)
      : launch(launch), numClusters(volume(countClusters(launch))) {
    for (uint64_t count = std::min<uint64_t>(countCores(), numClusters);
         count > 0; --count) {
      workers.push_back({program, launch});
      stuckAt.emplace_back(absent);
    }
  }

  Outcome run();

private:
  static constexpr uint64_t absent = UINT64_MAX;
  void serve(size_t index);
  void work(size_t index, uint64_t &ordinal);

  const Launch &launch;
  const uint64_t numClusters;
  std::deque<Worker> workers;
  std::vector<std::thread> threads;
  std::atomic<uint64_t> next = 0;
  /// Counts the turns in which some cluster moved.
  std::atomic<uint64_t> epoch = 1;
  /// For each worker, the epoch since which none of its clusters has moved.
  std::deque<std::atomic<uint64_t>> stuckAt;

  std::mutex mutex;
  /// That of the first cluster to have one, so that each run reports the same.
  std::optional<Fault> fault;
  std::atomic<uint64_t> faultOrdinal = absent;
};
} // namespace

/// Runs one cluster at a time, and takes on another while all wait for others.
void Grid::work(size_t index, uint64_t &ordinal) {
  Worker &worker = workers[index];
  std::list<Cluster> running, idle;
  uint64_t maxRunning = std::max<uint64_t>(
      maxResidentThreads / std::max<uint64_t>(volume(launch.block), 64) /
          volume(launch.cluster) / workers.size(),
      1);
  for (bool hasMoved = false;;) {
    bool takesMore = !hasMoved && running.size() < maxRunning &&
                     faultOrdinal == absent && next < numClusters;
    if (takesMore && (ordinal = next++) < numClusters) {
      if (idle.empty())
        idle.emplace_back(worker);
      running.splice(running.begin(), idle, idle.begin());
      running.front().start(ordinal);
    }
    if (running.empty())
      return;

    uint64_t before = epoch;
    hasMoved = false;
    for (auto turn = running.begin(); turn != running.end();) {
      auto cluster = turn++;
      ordinal = cluster->ordinal;
      Cluster::Progress progress =
          ordinal > faultOrdinal ? Cluster::Done : cluster->run();
      if (progress != Cluster::Stuck)
        ++epoch;
      hasMoved |= progress == Cluster::Moved;
      if (progress == Cluster::Done)
        idle.splice(idle.end(), running, cluster);
    }
    if (running.empty() && (faultOrdinal != absent || next >= numClusters))
      return;

    if (index == 0 && threads.empty() && next < numClusters &&
        worker.counters.instructions > soloInstructions)
      for (size_t other = 1; other < workers.size(); ++other) {
        stuckAt[other] = 0;
        threads.emplace_back(&Grid::serve, this, other);
      }
    if (epoch != before || (next < numClusters && running.size() < maxRunning &&
                            faultOrdinal == absent))
      continue;
    stuckAt[index] = before;
    if (std::all_of(stuckAt.begin(), stuckAt.end(),
                    [&](const auto &since) { return since >= before; }) &&
        epoch == before) {
      // After a fault, it may be waiting for the cluster that had it.
      if (faultOrdinal != absent)
        return;
      ordinal = running.back().ordinal;
      running.back().reportStuck();
    }
    std::this_thread::yield();
  }
}

void Grid::serve(size_t index) {
  // The application may have set another rounding, or flush subnormals.
  std::fenv_t callers;
  std::fegetenv(&callers);
  std::fesetenv(FE_DFL_ENV);
  uint64_t ordinal = 0;
  auto keep = [&](const Fault &found) {
    std::lock_guard lock(mutex);
    if (ordinal < faultOrdinal) {
      faultOrdinal = ordinal;
      fault = found;
    }
  };
  try {
    work(index, ordinal);
  } catch (const Fault &found) {
    keep(found);
  } catch (const std::exception &error) {
    keep({Fault::Other, join("the executor failed: ", error.what())});
  }
  stuckAt[index] = absent;
  std::fesetenv(&callers);
}

Outcome Grid::run() {
  stuckAt[0] = 0;
  serve(0);
  for (std::thread &thread : threads)
    thread.join();

  Outcome outcome{fault};
  std::multimap<uint64_t, std::string> prints;
  for (Worker &worker : workers) {
    for (uint64_t Counters::*field :
         {&Counters::warps, &Counters::instructions, &Counters::sectorsRead,
          &Counters::sectorsWritten, &Counters::bankConflicts,
          &Counters::tensorOps, &Counters::tensorMultiplyAdds,
          &Counters::multiplyAdds, &Counters::sharedAccesses,
          &Counters::blockSectorsRead})
      outcome.counters.*field += worker.counters.*field;
    outcome.counters.widestAccess =
        std::max(outcome.counters.widestAccess, worker.counters.widestAccess);
    prints.insert(worker.prints.begin(), worker.prints.end());
  }
  for (auto &print : prints)
    outcome.prints.push_back(std::move(print.second));
  return outcome;
}

Outcome ptx::run(const Kernel &kernel, const Launch &launch) {
  return Grid(*kernel.program, launch).run();
}
