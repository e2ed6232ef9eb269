//===- Reference.cpp - What --compare compares with -----------------------===//

#include "disc-run/Debug/Reference.h"
#include "Core/Error.h"
#include "Host/Captures/CaptureFormat.h"
#include "Host/Text.h"
#include "disc-run/Debug/Selection.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

using namespace disc_ral;
using namespace disc_ral::runner;
using runtime::concat;

namespace {
class StoredReference final : public Reference {
public:
  explicit StoredReference(const std::string &path) : capture(path) {
    description = concat("the capture '", path, "'");
  }

  bool covers(int64_t position) const override {
    return capture.calls.count(position) != 0;
  }
  std::optional<Record> take(int64_t position) override {
    return readCall(capture.calls.at(position)).record;
  }
  Ending finish() override {
    Ending ending;
    ending.isExact = capture.numCalls.has_value();
    ending.numCalls = capture.numCalls.value_or(
        capture.calls.empty() ? 0 : capture.calls.rbegin()->first + 1);
    if (!capture.entry.empty())
      ending.entry = readCall(capture.entry).record;
    return ending;
  }

private:
  Capture capture;
};

/// The second run has a thread, so that it can pause in the middle and memory
/// stays bounded. Only one of the two runs at a time, since what they load need
/// not be thread-safe.
class LiveReference final : public Reference, Listener {
public:
  LiveReference(const Source &source, const Options &options,
                const Record &entry)
      : program(source, options), entryIndex(program.findEntry()),
        inputs(entry), selection(options.calls) {
    program.silence();
    description =
        concat(quoteForShell(source.name), " ", program.describeWay());
  }

  ~LiveReference() override {
    mustStop = true;
    if (thread.joinable()) {
      resume();
      thread.join();
    }
  }

  std::optional<Record> take(int64_t) override {
    if (queue.empty())
      resume();
    if (queue.empty())
      return std::nullopt;
    Record record = std::move(queue.front());
    queue.pop_front();
    return record;
  }

  Ending finish() override {
    isSkipping = true;
    resume();
    return ending;
  }

private:
  struct Stop {};

  /// Gives the reference its turn, and waits for that to end.
  void resume() {
    if (isDone)
      return;
    std::unique_lock lock(mutex);
    isItsTurn = true;
    if (!thread.joinable())
      thread = std::thread([this] { run(); });
    turnChanged.notify_one();
    turnChanged.wait(lock, [&] { return !isItsTurn; });
  }

  void pause() {
    std::unique_lock lock(mutex);
    isItsTurn = false;
    turnChanged.notify_one();
    turnChanged.wait(lock, [&] { return isItsTurn; });
    queuedBytes = 0;
    if (mustStop)
      throw Stop();
  }

  void run() {
    try {
      SignalStack stack;
      Execution execution(program.getModule());
      ending.numCalls = Watcher(execution, {this}, " of the reference")
                            .run(entryIndex, inputs.getOperands());
      ending.isExact = true;
      inputs.record.finishEntry(execution);
      ending.entry = std::move(inputs.record);
    } catch (...) {
      ending.failure = runtime::currentError().message;
    }
    std::lock_guard lock(mutex);
    isDone = true;
    isItsTurn = false;
    turnChanged.notify_one();
  }

  void before(const Call &call) override {
    if (!isSkipping && selection.chooses(call))
      pending = Record::of(call);
  }

  void after(const Call &call) override {
    if (!pending)
      return;
    pending->finish(call);
    queuedBytes += pending->countBytes();
    queue.push_back(std::move(*pending));
    pending.reset();
    // A turn costs far more than a small launch, so a long run gets ahead. A
    // short one does not, as a crash there would hide what led to it.
    if (++numRecorded < 4096 || queue.size() >= 256 || queuedBytes > 16 << 20)
      pause();
  }

  Program program;
  uint32_t entryIndex;
  Replica inputs;
  Selection selection;

  std::optional<Record> pending;
  std::deque<Record> queue;
  size_t queuedBytes = 0;
  int64_t numRecorded = 0;
  Ending ending;

  std::thread thread;
  std::mutex mutex;
  std::condition_variable turnChanged;
  bool isItsTurn = false, isDone = false, isSkipping = false, mustStop = false;
};
} // namespace

std::unique_ptr<Reference> Reference::open(const Program &program,
                                           const Options &options,
                                           const Record &entry) {
  const Options::Other &other = *options.compare;
  if (isFolder(other.path))
    return std::make_unique<StoredReference>(other.path);

  Source source =
      other.path.empty() ? program.getSource() : Source::read(other.path);
  Options changed = options;
  changed.capture.clear();
  changed.entry = entry.name;
  changed.device = other.device.value_or(program.getModule().device());
  changed.compile = {};
  if (!source.isBundle) {
    for (OptionId id : {OptionId::libraries, OptionId::vendorLibraries})
      for (const std::string &value : options.compile.getAll(id))
        changed.compile.add(id, value);
    std::string level = other.level ? std::to_string(*other.level)
                                    : options.compile.get(OptionId::optLevel);
    if (!level.empty())
      changed.compile.add(OptionId::optLevel, level);
  } else if (other.level) {
    runtime::throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "cannot compare at -O",
                        *other.level, ": '", source.name,
                        "' is compiled already");
  }
  return std::make_unique<LiveReference>(source, changed, entry);
}
