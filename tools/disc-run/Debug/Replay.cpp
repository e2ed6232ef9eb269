//===- Replay.cpp - Runs captured calls again -----------------------------===//

#include "disc-run/Debug/Replay.h"
#include "Core/Error.h"
#include "Host/Captures/CaptureFormat.h"
#include "Host/Captures/Difference.h"
#include "Host/Text.h"
#include "Host/Values/InlineValue.h"
#include "disc-run/Debug/Session.h"
#include "disc-run/Results.h"

#include <cstdio>

using namespace disc_ral;
using namespace disc_ral::runner;
using runtime::concat;
using runtime::countOf;
using runtime::throwError;

static std::optional<int64_t> findGeometry(const Record &record,
                                           const std::string &name) {
  for (auto [noun, sizes] :
       {std::pair("grid.", record.grid), std::pair("block.", record.block),
        std::pair("cluster.", record.cluster)})
    for (int axis = 0; axis < 3; ++axis)
      if (name == noun + std::string(1, "xyz"[axis]))
        return sizes[axis];
  return name == "shared" ? std::optional(record.sharedBytes) : std::nullopt;
}

/// `scalars` gets the storage of the values that are not the replica's.
static std::vector<disc_ral_value_t> bindInputs(const disc_ral_entry_t &entry,
                                                const Reproducer &reproducer,
                                                Replica &replica,
                                                std::list<Argument> &scalars) {
  if (entry.num_inputs != reproducer.inputs.size())
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "'", reproducer.path,
               "' takes ", countOf(entry.num_inputs, "argument"),
               ", but the capture has ", reproducer.inputs.size());
  std::map<std::string, size_t> operands;
  for (size_t index = 0; index < replica.record.operands.size(); ++index)
    operands[concat("operand.", index)] = index;

  std::vector<disc_ral_value_t> values;
  for (const std::string &name : reproducer.inputs) {
    const disc_ral_type_t &type = *disc_ral_entry_type(&entry, values.size());
    if (auto found = operands.find(name); found != operands.end()) {
      values.push_back(replica.getOperand(found->second));
      continue;
    }
    std::optional<int64_t> size = findGeometry(replica.record, name);
    if (!size)
      throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "the capture of '",
                 reproducer.path, "' is damaged: it has no '",
                 escapeForTerminal(name), "'");
    Array array = parseInlineValue(
        concat(type.element == DISC_RAL_I32 ? "i32=" : "i64=", *size));
    values.push_back(scalars.emplace_back(array, type).getValue());
  }
  return values;
}

/// The memref operands as the call left them, and then its results.
static void saveOutputs(Replica &replica, const Execution &execution,
                        const std::vector<std::string> &paths) {
  std::vector<NamedValue> values;
  for (const disc_ral_value_t &value : replica.getOperands())
    if (value.rank != DISC_RAL_SCALAR)
      values.push_back({nullptr, value});
  for (size_t index = 0; index < replica.record.results.size(); ++index)
    values.push_back({nullptr, execution.result(index).value()});
  if (paths.size() > values.size())
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, replica.record.describe(),
               " has ", values.size(),
               " memref operands and results, but --output was given ",
               countOf(paths.size(), "time"));
  emitResults(values, paths, /*printsRest=*/false);
}

static std::string introduce(const Record &record) {
  return concat(escapeForTerminal(record.location),
                record.location.empty() ? "" : ": ", record.describe());
}

/// Prints that they agree, or returns how they do not.
static std::string judge(const Record &actual, const Record &captured,
                         const Tolerance &tolerance) {
  std::string verdict = "matches the capture";
  if (!captured.isFinished) {
    verdict = "succeeds now; it did not when it was captured";
  } else if (std::optional<Difference> difference =
                 findDifference(actual, captured, tolerance)) {
    if (!difference->isSharedNan)
      return concat(introduce(actual), " differs from the capture",
                    difference->details);
    verdict += ", and makes a NaN" + difference->details;
  }
  std::printf("%s %s\n", introduce(actual).c_str(), verdict.c_str());
  return "";
}

/// `seen` has the first source with each text, so that a kernel that was
/// launched many times is one entry in the compile cache.
static void replayCall(const std::string &folder, const Options &options,
                       std::map<size_t, std::string> &seen) {
  StoredCall stored = readCall(folder);
  if (!stored.reproducer.obstacle.empty())
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "cannot replay ",
               stored.record.describe(), ": ",
               escapeForTerminal(stored.reproducer.obstacle));
  Source source = Source::read(stored.reproducer.path);
  const std::string &first =
      seen.emplace(std::hash<std::string>()(source.text), source.name)
          .first->second;
  if (first != source.name && readFile(first) == source.text)
    source = Source::read(first);

  Program program(source, options);
  uint32_t entry = program.findEntry();
  Replica replica(stored.record);
  std::list<Argument> scalars;
  std::vector<disc_ral_value_t> inputs =
      bindInputs(program.getEntry(entry), stored.reproducer, replica, scalars);
  // A call that differs is still timed.
  std::string difference;
  runEntry(program, entry, inputs, options, [&](const Execution &execution) {
    replica.record.finishEntry(execution);
    saveOutputs(replica, execution, options.outputs);
    if (!options.compare)
      difference = judge(replica.record, stored.record, options.tolerance);
  });
  if (!difference.empty())
    throwError(DISC_RAL_ERROR_FAILED, difference,
               stored.reproducer.isStateful
                   ? "\n  the kernel uses a mutable global of its gpu.module, "
                     "which a replay starts from its initial value"
                   : "");
}

void runner::replay(const Options &options) {
  Capture capture(options.file);
  auto refuse = [&](bool isGiven, const char *flag, const char *reason) {
    if (isGiven)
      throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "cannot replay '",
                 options.file, "' with ", flag, ": ", reason);
  };
  if (capture.calls.empty())
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "cannot replay '", options.file,
               "': it has no launch or dispatch");
  refuse(!options.inputs.empty(), "--input", "a capture has its own inputs");
  refuse(options.entry.has_value(), "--entry", "a capture has no entries");
  refuse(options.describe, "--describe", "a capture has no entries");
  refuse(!options.calls.empty(), "--calls", "name one call's folder instead");
  if (capture.calls.size() > 1) {
    const char *reason = "it has several calls; name one call's folder";
    refuse(!options.outputs.empty(), "--output", reason);
    refuse(!options.trace.empty(), "--trace", reason);
    refuse(!options.capture.empty(), "--capture", reason);
    refuse(options.compile.has(OptionId::dumpFolder), "--dump-dir", reason);
    refuse(options.compile.has(OptionId::reproducersFolder),
           "--reproducers-dir", reason);
  }
  std::map<size_t, std::string> seen;
  for (const auto &[position, folder] : capture.calls)
    replayCall(folder, options, seen);
}
