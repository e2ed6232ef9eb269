//===- Dispatch.cpp - Times a handler call beside an indirect call --------===//

#include "Dispatch/HeapCounter.h"
#include "Support/Driver.h"
#include "Support/Timing.h"
#include "disc-ral/Runtime/Handler.h"

using namespace disc_ral;
using namespace disc_ral::bench;

/// The work of one call: next to nothing, but a lost call changes the result.
static int64_t step(int64_t value) { return 3 * uint64_t(value) + 1; }

/// Volatile, so that the compiler cannot see the callee.
static int64_t (*volatile opaqueStep)(int64_t) = step;

static int64_t sumSteps(int64_t calls) {
  auto *function = opaqueStep;
  uint64_t sum = 0;
  for (int64_t i = 0; i < calls; ++i)
    sum += function(i);
  return sum;
}

static int64_t chainSteps(int64_t calls) {
  auto *function = opaqueStep;
  int64_t value = 0;
  for (int64_t i = 0; i < calls; ++i)
    value = function(value);
  return value;
}

static void measureLoop(const Settings &settings, const Module &module,
                        const char *name, int64_t (*peerLoop)(int64_t)) {
  int64_t calls = settings.getNumber("calls");
  uint32_t entry = module.findEntry(name);
  Execution execution(module);
  // An execution's first run sets up its inputs and results. It makes no call,
  // so an allocation by even the first call is counted.
  execution.run(entry, int64_t(0));

  int64_t allocations = 0;
  auto ours = [&] {
    int64_t before = countHeapAllocations();
    execution.run(entry, calls);
    allocations += countHeapAllocations() - before;
  };
  int64_t peerResult = 0;
  auto peer = [&] { peerResult = peerLoop(calls); };

  std::vector<double> seconds =
      timeInTurns({ours, peer}, settings.getNumber("repetitions"));
  Record()
      .add("loop", name)
      .add("ours", seconds[0] / calls)
      .add("peer", seconds[1] / calls)
      .add("ours_result", execution.result().scalar<int64_t>())
      .add("peer_result", peerResult)
      .add("allocations", allocations)
      .print();
}

static void measure(const Settings &settings) {
  int64_t before = countHeapAllocations();
  Context context = settings.createContext();
  if (countHeapAllocations() == before)
    throw std::runtime_error(
        "the heap counter misses the runtime's allocations");

  registerHandler(context, "step", "cpu",
                  [](int64_t value) { return step(value); });
  Module module(context, settings.getBundle("dispatch"));
  measureLoop(settings, module, "independent", sumSteps);
  measureLoop(settings, module, "chained", chainSteps);
}

int main(int argc, char **argv) { return runProgram(argc, argv, measure); }
