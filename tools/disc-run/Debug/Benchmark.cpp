//===- Benchmark.cpp - Times repeated runs for --benchmark ----------------===//

#include "disc-run/Debug/Benchmark.h"
#include "Core/Error.h"
#include "Host/Text.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

using namespace disc_ral;
using namespace disc_ral::runner;

/// Without --repetitions, runs go on until either is reached.
static constexpr int64_t budgetNanoseconds = 300'000'000;
static constexpr size_t maxRuns = 10'000;

namespace {
struct Row {
  const char *kind = "";
  std::string name, location;
  int64_t numCalls = 0, total = 0, fastest = INT64_MAX;
  bool hasOtherLocations = false;
};

/// Sums the calls of each kernel and handler, and each copy and fill's site.
class Profile final : public Listener {
public:
  void after(const Call &call) override {
    const disc_ral_event_t &event = call.event;
    const char *location = event.kernel && event.kernel->location
                               ? event.kernel->location
                               : event.location;
    std::string_view key =
        call.position < 0 && location ? location : event.name;
    auto &rows = rowsByKind[event.kind];
    auto found = rows.find(key);
    if (found == rows.end())
      found = rows.emplace(key, Row{call.getKindName(),
                                    call.position < 0 ? "" : event.name,
                                    location ? location : ""})
                  .first;
    Row &row = found->second;
    row.hasOtherLocations |= location && row.location != location;
    ++row.numCalls;
    row.total += event.duration_ns;
    row.fastest = std::min(row.fastest, event.duration_ns);
  }

  /// Slowest first.
  std::vector<Row> getRows() const {
    std::vector<Row> sorted;
    for (const auto &[kind, rows] : rowsByKind)
      for (const auto &[key, row] : rows)
        sorted.push_back(row);
    std::sort(sorted.begin(), sorted.end(),
              [](const Row &a, const Row &b) { return a.total > b.total; });
    return sorted;
  }

private:
  std::map<int32_t, std::map<std::string, Row, std::less<>>> rowsByKind;
};
} // namespace

/// `elapsed` is the time of all `numRuns` observed runs.
static void printTable(const std::vector<Row> &rows, int64_t elapsed,
                       size_t numRuns) {
  int64_t inCalls = 0;
  size_t width = std::strlen("name");
  for (const Row &row : rows) {
    inCalls += row.total;
    width = std::max(width, escapeForTerminal(row.name).size());
  }
  elapsed = std::max({elapsed, inCalls, int64_t(1)});

  auto printLine = [&](const std::string &share, const std::string &time,
                       const std::string &calls, const std::string &mean,
                       const std::string &fastest, const char *kind,
                       std::string name, const std::string &location) {
    if (!location.empty())
      name.resize(width + 2, ' ');
    std::printf("%6s %9s %8s %9s %9s  %-7s  %s%s\n", share.c_str(),
                time.c_str(), calls.c_str(), mean.c_str(), fastest.c_str(),
                kind, name.c_str(), location.c_str());
  };
  auto format = [](const char *pattern, double value) {
    char text[32];
    std::snprintf(text, sizeof(text), pattern, value);
    return std::string(text);
  };
  auto shareOf = [&](int64_t time) {
    return format("%.1f%%", 100.0 * time / elapsed);
  };
  double runs = numRuns;
  printLine("share", "per run", "calls", "mean", "fastest", "kind", "name",
            "location");
  for (const Row &row : rows)
    printLine(
        shareOf(row.total), formatDuration(row.total / runs),
        format(row.numCalls % numRuns ? "%.2f" : "%.0f", row.numCalls / runs),
        formatDuration(double(row.total) / row.numCalls),
        formatDuration(row.fastest), row.kind, escapeForTerminal(row.name),
        escapeForTerminal(row.location) +
            (row.hasOtherLocations ? " and others" : ""));
  printLine(shareOf(elapsed - inCalls),
            formatDuration((elapsed - inCalls) / runs), "", "", "", "rest",
            "host code, and timing the calls", "");
}

void runner::runBenchmark(const Program &program, Execution &execution,
                          uint32_t entry,
                          const std::vector<disc_ral_value_t> &inputs,
                          const Record &first, int32_t repetitions,
                          Trace *trace) {
  // Returns when the run may start.
  auto restoreInputs = [&] {
    for (const Buffer &buffer : first.buffers)
      if (buffer.before && buffer.after)
        std::copy(buffer.before->begin(), buffer.before->end(),
                  reinterpret_cast<char *>(buffer.address));
    return getNanoseconds();
  };

  // The whole is timed apart from its calls, since observing slows it.
  std::vector<int64_t> times;
  int64_t deadline = getNanoseconds() + budgetNanoseconds;
  do {
    int64_t start = restoreInputs();
    check(disc_ral_execution_run(execution.get(), entry, inputs.data(),
                                 inputs.size()));
    times.push_back(getNanoseconds() - start);
  } while (repetitions ? times.size() < size_t(repetitions)
                       : times.size() < maxRuns && getNanoseconds() < deadline);

  Profile profile;
  int64_t elapsed = 0;
  size_t numObserved = 0;
  {
    Watcher watcher(execution, {&profile});
    deadline = getNanoseconds() + budgetNanoseconds;
    do {
      int64_t start = restoreInputs();
      watcher.run(entry, inputs);
      elapsed += getNanoseconds() - start;
    } while (++numObserved < times.size() &&
             (repetitions || getNanoseconds() < deadline));
  }
  if (trace) {
    Watcher watcher(execution, {trace});
    int64_t start = restoreInputs();
    watcher.run(entry, inputs);
    trace->addRun(program.getEntry(entry), start);
  }

  std::sort(times.begin(), times.end());
  std::printf("'%s' with %s: %s (median of %s; fastest %s)\n",
              escapeForTerminal(first.name).c_str(),
              program.describeWay().c_str(),
              formatDuration(times[times.size() / 2]).c_str(),
              runtime::countOf(times.size(), "run").c_str(),
              formatDuration(times.front()).c_str());
  printTable(profile.getRows(), elapsed, numObserved);
}
