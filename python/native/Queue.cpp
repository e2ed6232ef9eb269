//===- Queue.cpp - Work that calls have left on a GPU ---------------------===//

#include "Queue.h"
#include "Core/Execution.h"
#include "DLPack.h"
#include "Module.h"

#include <pthread.h>

using namespace disc_ral;
using namespace disc_ral::python;

namespace {
struct Registry {
  std::vector<std::shared_ptr<Queue>> queues;
  /// Until they are raised on their own threads.
  std::vector<std::shared_ptr<Failure>> failures;
  size_t turn = 0;
};
} // namespace

/// Never destroyed, since Python and the driver may be gone by then.
static Registry *registry = new Registry;

/// Unlike the system's, it is never used again.
static uint64_t getThread() {
  static uint64_t numThreads = 0;
  thread_local uint64_t thread = ++numThreads;
  return thread;
}

template <typename T, typename Predicate>
static void eraseIf(std::vector<T> &items, Predicate predicate) {
  items.erase(std::remove_if(items.begin(), items.end(), predicate),
              items.end());
}

//===----------------------------------------------------------------------===//
// Failures
//===----------------------------------------------------------------------===//

void Failure::raise() {
  isRaised = true;
  isRaisedOnItsThread |= thread == getThread();
  setError("ExecutionError", error);
  throw nb::python_error();
}

static std::shared_ptr<Failure> addFailure(const disc_ral_error_t &error,
                                           uint64_t thread) {
  auto failure = std::make_shared<Failure>(Failure{{error}, thread});
  failure->error.message += "\n  in work that an earlier call left queued";
  return registry->failures.emplace_back(std::move(failure));
}

void python::raiseFailures(bool ofOtherThreads) {
  eraseIf(registry->failures,
          [](const auto &failure) { return failure->isRaisedOnItsThread; });
  for (const std::shared_ptr<Failure> &failure : registry->failures)
    // Raising runs Python code, during which another thread may erase it.
    if (failure->thread == getThread() ||
        (ofOtherThreads && !failure->isRaised))
      std::shared_ptr(failure)->raise();
}

void python::catchUp(const Module &module) {
  // The other modules take turns, so that one that is no longer called lets go
  // of its arguments.
  if (!registry->queues.empty()) {
    std::shared_ptr<Queue> other =
        registry->queues[registry->turn++ % registry->queues.size()];
    if (other->module != &module)
      other->poll();
  }
  for (const std::shared_ptr<Queue> &queue : Queue::list(&module))
    queue->poll();
  raiseFailures(/*ofOtherThreads=*/false);
}

//===----------------------------------------------------------------------===//
// Queues
//===----------------------------------------------------------------------===//

Queue::Queue(Module &module, void *stream, bool isForGraphs)
    : module(&module), gpu(*module.getGpu()), stream(stream),
      isForGraphs(isForGraphs), thread(getThread()) {
  check("ExecutionError",
        disc_ral_execution_create_on_stream(module.get(), stream, &execution));
  watchForSignals(execution);
}

Queue::~Queue() { disc_ral_execution_destroy(execution); }

Queue::Lock::Lock(Queue &queue) : lock(queue.mutex, std::try_to_lock) {
  if (lock)
    return;
  WithoutGil withoutGil;
  lock.lock();
}

std::vector<std::shared_ptr<Queue>> Queue::list(const Module *module) {
  std::vector<std::shared_ptr<Queue>> found;
  for (const std::shared_ptr<Queue> &queue : registry->queues)
    if (!module || queue->module == module)
      found.push_back(queue);
  return found;
}

std::shared_ptr<Queue> Queue::find(Module &module, void *stream) {
  bool isCapturing = module.getGpu()->isCapturing(stream);
  std::vector<std::shared_ptr<Queue>> idle;
  for (const std::shared_ptr<Queue> &queue : list(&module)) {
    if (queue->isInUse)
      continue;
    if (queue->stream == stream && queue->isThisThreads() &&
        queue->isForGraphs == isCapturing)
      return queue;
    if (queue->pending.empty() && !queue->isForGraphs)
      idle.push_back(queue);
  }
  // A caller may bring a new stream or thread every time.
  constexpr size_t maxIdle = 16;
  if (idle.size() >= maxIdle)
    eraseIf(registry->queues,
            [&](const auto &queue) { return queue == idle.front(); });

  auto queue = std::make_shared<Queue>(module, stream, isCapturing);
  if (isCapturing) {
    queue->replays = std::make_shared<Ticket>();
    queue->replays->queue = queue;
    queue->replays->kept.push_back(nb::find(module));
  }
  return registry->queues.emplace_back(std::move(queue));
}

void Queue::close(const Module *module) {
  for (const std::shared_ptr<Queue> &queue : list(module)) {
    eraseIf(registry->queues,
            [&](const auto &other) { return other == queue; });
    queue->finish();
    if (std::shared_ptr<Ticket> replays = std::move(queue->replays))
      *replays = {};
  }
}

runtime::Stream &Queue::getStream() const {
  return runtime::Execution::from(execution).getStream();
}

bool Queue::isThisThreads() const { return thread == getThread(); }

bool Queue::isOn(void *other) const {
  return other == stream && (stream != perThreadStream || isThisThreads());
}

std::shared_ptr<Ticket> Queue::issue(std::vector<nb::object> kept,
                                     uint64_t bytes) {
  if (isForGraphs) {
    replays->kept.insert(replays->kept.end(), kept.begin(), kept.end());
    return replays;
  }
  auto ticket = std::make_shared<Ticket>();
  try {
    if (spareEvents.empty())
      spareEvents.push_back(gpu.createEvent());
    spareEvents.back()->record(stream);
    pending.push_back(ticket);
  } catch (...) {
    // Nothing could follow the work. If a fault is the cause, this says more.
    runWithoutGil("ExecutionError", [&] {
      disc_ral_error_t *error = disc_ral_execution_wait(execution);
      if (error) {
        InPython inPython;
        noteError(*error, /*isRaised=*/true);
      }
      return error;
    });
    throw;
  }
  *ticket = {shared_from_this(),
             std::move(spareEvents.back()),
             nullptr,
             ++numIssued,
             std::move(kept),
             bytes};
  spareEvents.pop_back();
  keptBytes += bytes;
  return ticket;
}

bool Queue::hasNewFailure() const {
  return getStream().countFailures() != numFailures;
}

void Queue::noteError(const disc_ral_error_t &error, bool isRaised) {
  if (isForGraphs || (!hasNewFailure() && error.code != DISC_RAL_ERROR_DEVICE))
    return;
  // The runtime has waited for the stream.
  numFailures = getStream().countFailures();
  if (pending.empty())
    return;
  std::shared_ptr<Failure> failure = addFailure(error, thread);
  failure->isRaised = failure->isRaisedOnItsThread = isRaised;
  settle(pending.size(), failure);
}

std::shared_ptr<Failure> Queue::retire(int32_t status) {
  std::optional<runtime::Error> error;
  if (runtime::Execution::from(execution).isRunning()) {
    // We are in a handler, and the running call will learn the details.
    if (status || hasNewFailure())
      error = runtime::Error{{DISC_RAL_ERROR_FAILED, "a kernel failed"}};
  } else {
    try {
      InRuntime stay;
      getStream().retire(status);
    } catch (...) {
      error = runtime::currentError();
    }
    numFailures = getStream().countFailures();
  }
  return error ? addFailure(*error, thread) : nullptr;
}

void Queue::settle(size_t count, const std::shared_ptr<Failure> &failure) {
  // Dropping these may run any Python code, so it comes last.
  std::vector<std::vector<nb::object>> released(count);
  for (std::vector<nb::object> &kept : released) {
    Ticket &ticket = *pending.front();
    if (ticket.event.use_count() == 1)
      spareEvents.push_back(ticket.event);
    kept.swap(ticket.kept);
    keptBytes -= ticket.keptBytes;
    ticket = {};
    ticket.failure = failure;
    pending.pop_front();
  }
}

/// Needs the lock. A wait for `finished`, if there is one, yielded `status`.
void Queue::collect(int32_t status, const Ticket *finished) {
  size_t count = 0;
  for (; count < pending.size() && !status; ++count) {
    if (finished && pending[count]->serial <= finished->serial)
      continue;
    std::optional<int32_t> outcome = pending[count]->event->query();
    if (!outcome)
      break;
    status = *outcome;
  }
  if (pending.empty())
    return;
  // Nothing tells which call failed, and later ones may have read its results.
  if (status || hasNewFailure()) {
    count = pending.size();
    InRuntime stay;
    status = pending.back()->event->wait();
  }
  settle(count, count == pending.size() ? retire(status) : nullptr);
}

void Queue::poll() {
  std::unique_lock lock(mutex, std::try_to_lock);
  if (lock && !isForGraphs)
    collect(0, nullptr);
  else if (lock && hasNewFailure())
    finish();
}

void Queue::waitFor(const Ticket &ticket) {
  std::shared_ptr<runtime::Event> event = ticket.event;
  if (!event && !isForGraphs)
    return;
  int32_t status = 0;
  {
    InRuntime stay;
    // Nobody tells us where a graph is launched.
    status = event ? event->wait() : gpu.waitForAllStreams();
  }
  event = nullptr;
  Lock lock(*this);
  if (!isForGraphs)
    return collect(status, &ticket);
  retire(status);
}

void Queue::finish() {
  if (std::shared_ptr<Ticket> last = isForGraphs ? replays : getLast())
    waitFor(*last);
}

void Queue::throttle() {
  // The GPU still has enough to do, and the driver's own queue is no longer.
  constexpr size_t fewCalls = 8, maxCalls = 1024;
  constexpr uint64_t maxBytes = uint64_t(1) << 31;
  while (pending.size() >= maxCalls ||
         (pending.size() > fewCalls && keptBytes > maxBytes))
    waitFor(*std::shared_ptr(pending.front()));
}

static void finishAll() {
  for (const std::shared_ptr<Queue> &queue : Queue::list(nullptr))
    queue->finish();
}

static void reportAtExit() {
  Queue::close(nullptr);
  for (const auto &failure : std::exchange(registry->failures, {})) {
    if (failure->isRaised)
      continue;
    setError("ExecutionError", failure->error);
    nb::python_error().discard_as_unraisable("disc_ral's work on the GPU");
  }
}

void python::bindQueue(nb::module_ &module) {
  module.def("finish_queued_work", finishAll);
  module.def("raise_failures", [] { raiseFailures(/*ofOtherThreads=*/true); });
  nb::module_::import_("atexit").attr("register")(
      nb::cpp_function(reportAtExit));
  // The driver does not survive a fork.
  pthread_atfork(nullptr, nullptr, [] { registry = new Registry; });
}
