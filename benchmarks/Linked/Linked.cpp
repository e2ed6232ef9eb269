//===- Linked.cpp - A linked handler beside its work in place -------------===//

#include "Support/Driver.h"
#include "Support/Timing.h"

using namespace disc_ral;
using namespace disc_ral::bench;

static void measure(const Settings &settings) {
  Context context = settings.createContext();
  Module module(context, settings.getBundle("linked"));
  int64_t calls = settings.getNumber("calls");
  alignas(64) float rows[256 * 16];

  for (std::string loop : {"scalar", "array"}) {
    int64_t results[2] = {};
    Execution execution(module);
    auto side = [&](int index, const char *suffix) {
      return [&, index, entry = module.findEntry((loop + suffix).c_str())] {
        std::fill(std::begin(rows), std::end(rows), 0.0f);
        execution.run(entry, calls, MemRef<float, 2>::dense(rows, {256, 16}));
        results[index] = execution.result().scalar<int64_t>();
      };
    };
    std::vector<double> seconds =
        timeInTurns({side(0, "_linked"), side(1, "_inline")},
                    settings.getNumber("repetitions"));
    Record()
        .add("loop", loop)
        .add("ours", seconds[0] / calls)
        .add("peer", seconds[1] / calls)
        .add("ours_result", results[0])
        .add("peer_result", results[1])
        .print();
  }
}

int main(int argc, char **argv) { return runProgram(argc, argv, measure); }
