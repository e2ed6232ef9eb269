//===- Launch.cpp - Times the smallest launch beside PoCL's ---------------===//

#include "Support/OpenCL.h"
#include "Support/Timing.h"

using namespace disc_ral;
using namespace disc_ral::bench;

static void measure(const Settings &settings) {
  int64_t launches = settings.getNumber("launches");

  Module module(settings.createContext(), settings.getBundle("launch"));
  Execution execution(module);
  uint32_t once = module.findEntry("once");
  uint32_t many = module.findEntry("many");
  int32_t ourCount = 0;
  auto counter = MemRef<int32_t, 1>::dense(&ourCount, {1});

  ClDevice device(settings);
  ClKernel kernel(device, settings.getText("sources"), "launch");
  int32_t poclCount = 0;
  kernel.addBuffer(&poclCount, sizeof(poclCount));
  const Grid oneBlock = {1, 1, 1};

  int64_t expectedCount = 0;
  auto ourSingles = [&] {
    for (int64_t i = 0; i < launches; ++i)
      execution.run(once, counter);
    expectedCount += launches;
  };
  auto poclSingles = [&] {
    for (int64_t i = 0; i < launches; ++i) {
      kernel.enqueue(oneBlock);
      device.finish();
    }
  };
  auto ourBatch = [&] {
    execution.run(many, counter, launches);
    expectedCount += launches;
  };
  auto poclBatch = [&] {
    for (int64_t i = 0; i < launches; ++i)
      kernel.enqueue(oneBlock);
    device.finish();
  };

  std::vector<double> seconds =
      timeInTurns({ourSingles, poclSingles, ourBatch, poclBatch},
                  settings.getNumber("repetitions"));
  kernel.readBuffer(0, &poclCount, sizeof(poclCount));
  Record()
      .add("ours_single", seconds[0] / launches)
      .add("pocl_single", seconds[1] / launches)
      .add("ours_batched", seconds[2] / launches)
      .add("pocl_batched", seconds[3] / launches)
      .add("ours_count", ourCount)
      .add("pocl_count", poclCount)
      .add("expected_count", expectedCount)
      .print();
}

int main(int argc, char **argv) { return runProgram(argc, argv, measure); }
