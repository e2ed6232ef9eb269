//===- Benchmark.h - Times repeated runs for --benchmark --------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_DEBUG_BENCHMARK_H
#define DISC_RAL_TOOLS_DISC_RUN_DEBUG_BENCHMARK_H

#include "Host/Captures/Record.h"
#include "disc-run/Debug/Trace.h"
#include "disc-run/Program.h"

namespace disc_ral::runner {

/// Repeats the run that `first` recorded, each time from the same inputs, and
/// prints the table. One more run goes into `trace`, unless that is null.
void runBenchmark(const Program &program, Execution &execution, uint32_t entry,
                  const std::vector<disc_ral_value_t> &inputs,
                  const Record &first, int32_t repetitions, Trace *trace);

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_DEBUG_BENCHMARK_H
