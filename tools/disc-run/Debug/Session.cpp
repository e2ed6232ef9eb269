//===- Session.cpp - One entry, with the tools asked for ------------------===//

#include "disc-run/Debug/Session.h"
#include "Core/Error.h"
#include "Host/Text.h"
#include "disc-run/Debug/Benchmark.h"
#include "disc-run/Debug/Capturer.h"
#include "disc-run/Debug/Comparer.h"

using namespace disc_ral;
using namespace disc_ral::runner;

/// After a failure, which stays the one that is reported.
template <typename Body>
static void salvage(Body body) {
  try {
    body();
  } catch (...) {
    tellUser("warning", runtime::currentError().message);
  }
}

void runner::runEntry(Program &program, uint32_t entry,
                      const std::vector<disc_ral_value_t> &inputs,
                      const Options &options,
                      const std::function<void(const Execution &)> &onResults) {
  Execution execution(program.getModule());
  bool needsRecord =
      options.benchmark || options.compare || !options.capture.empty();
  if (!needsRecord && options.trace.empty()) {
    check(disc_ral_execution_run(execution.get(), entry, inputs.data(),
                                 inputs.size()));
    return onResults(execution);
  }

  Record whole;
  if (needsRecord)
    whole = Record::ofEntry(program.getEntry(entry), inputs);
  std::optional<Comparer> comparer;
  std::optional<Capturer> capturer;
  std::optional<Trace> trace;
  std::vector<Listener *> listeners;
  if (options.compare)
    listeners.push_back(&comparer.emplace(program, options, whole));
  else if (!options.capture.empty())
    listeners.push_back(&capturer.emplace(program, options));
  // First, so that it has the call at which another listener stops the run.
  if (!options.trace.empty())
    listeners.insert(
        listeners.begin(),
        &trace.emplace(options.trace,
                       runtime::concat(program.getSource().name, " ",
                                       program.describeWay())));

  std::optional<int64_t> numCalls;
  int64_t start = getNanoseconds();
  try {
    numCalls = Watcher(execution, listeners).run(entry, inputs);
    if (trace)
      trace->addRun(program.getEntry(entry), start);
    if (needsRecord)
      whole.finishEntry(execution);
    if (comparer)
      comparer->finish(whole, *numCalls);
    if (capturer)
      capturer->finish(whole, *numCalls);
    comparer.reset();
    onResults(execution);
    if (options.benchmark) {
      program.silence();
      runBenchmark(program, execution, entry, inputs, whole,
                   options.repetitions, trace ? &*trace : nullptr);
    }
  } catch (...) {
    if (capturer && !numCalls)
      salvage([&] { capturer->finishAfterFailure(); });
    if (trace && !trace->hasFailed())
      salvage([&] {
        if (!numCalls)
          trace->addRun(program.getEntry(entry), start);
        trace->commit();
      });
    throw;
  }
  if (trace)
    trace->commit();
}
