//===- Submission.cpp - Orders a call after the work on its arrays --------===//

#include "Submission.h"
#include "Module.h"

using namespace disc_ral;
using namespace disc_ral::python;
using TicketPtr = std::shared_ptr<Ticket>;

void Tickets::add(const TicketPtr &ticket) {
  auto hasSucceeded = [](const TicketPtr &one) {
    return !one->queue && !one->failure;
  };
  tickets.erase(std::remove_if(tickets.begin(), tickets.end(), hasSucceeded),
                tickets.end());
  if (hasSucceeded(ticket))
    return;
  for (TicketPtr &known : tickets) {
    if (known->queue != ticket->queue)
      continue;
    if (known->serial < ticket->serial)
      known = ticket;
    return;
  }
  tickets.push_back(ticket);
}

void Tickets::add(const Tickets &other) {
  for (const TicketPtr &ticket : other.tickets)
    add(ticket);
}

/// Makes later work on `stream` follow the work of `tickets`.
static void order(const Tickets &tickets, void *stream) {
  for (const TicketPtr &ticket : tickets.get()) {
    std::shared_ptr<Queue> queue = ticket->queue;
    if (!queue || queue->isForGraphs)
      continue;
    // A graph cannot depend on work outside it, and may run on any stream.
    if (queue->gpu.isCapturing(stream))
      queue->waitFor(*ticket);
    else if (!queue->isOn(stream))
      ticket->event->precede(stream);
  }
}

static void raiseFailure(const Tickets &tickets) {
  for (const TicketPtr &ticket : tickets.get())
    if (ticket->failure)
      ticket->failure->raise();
}

void History::wait() const {
  bool hasGraphs = false;
  for (const TicketPtr &ticket : writers.get()) {
    if (std::shared_ptr<Queue> queue = ticket->queue) {
      hasGraphs |= queue->isForGraphs;
      queue->waitFor(*ticket);
    }
  }
  raiseFailure(writers);
  // A graph's failure is not kept with its results, which it may write again.
  if (hasGraphs)
    raiseFailures(/*ofOtherThreads=*/true);
}

void History::precede(void *stream) const {
  for (const TicketPtr &ticket : writers.get())
    if (std::shared_ptr<Queue> queue = ticket->queue)
      queue->poll();
  if (stream) {
    order(writers, stream);
    order(readers, stream);
  }
  raiseFailure(writers);
}

/// A module's calls share its globals, so those of a thread stay in order.
static Tickets findUsersOfGlobals(const Module &module) {
  Tickets users;
  if (!module.hasGlobalsOnGpu())
    return users;
  for (const std::shared_ptr<Queue> &queue : Queue::list(&module))
    if (TicketPtr last = queue->getLast(); last && queue->isThisThreads())
      users.add(last);
  return users;
}

void python::followQueuedWork(const Module &module) {
  for (const TicketPtr &ticket : findUsersOfGlobals(module).get())
    if (std::shared_ptr<Queue> queue = ticket->queue)
      queue->waitFor(*ticket);
  catchUp(module);
}

static std::shared_ptr<Queue> prepareQueue(Module &module, void *stream) {
  std::shared_ptr<Queue> queue = Queue::find(module, stream);
  // Other threads run during a wait, and must not take it for idle.
  queue->isInUse = true;
  try {
    queue->throttle();
    catchUp(module);
    order(findUsersOfGlobals(module), stream);
  } catch (...) {
    queue->isInUse = false;
    throw;
  }
  return queue;
}

Submission::Submission(Module &module, void *stream)
    : queue(prepareQueue(module, stream)), lock(*queue) {}

void Submission::use(nb::handle array, Use how) {
  kept.push_back(ownerOf(array));
  if (!nb::isinstance<Buffer>(array))
    return;
  const Buffer &buffer = nb::cast<const Buffer &>(array);
  if (!buffer.history)
    return;
  if (!buffer.view().isEmpty())
    keptBytes += buffer.view().range().size();
  History &history = *buffer.history;
  order(history.writers, queue->stream);
  if (how != Use::Read)
    order(history.readers, queue->stream);
  // An array that holds wrong values can be given new ones.
  for (const TicketPtr &ticket : history.writers.get()) {
    if (!ticket->failure)
      sources.add(ticket);
    else if (how != Use::Overwrite || !ticket->failure->isRaised)
      ticket->failure->raise();
  }
  uses.emplace_back(buffer.history, how);
}

void Submission::finish(const disc_ral_error_t *error, bool isRaised) {
  if (error)
    return queue->noteError(*error, isRaised);
  TicketPtr ticket = queue->issue(std::exchange(kept, {}), keptBytes);
  sources.add(ticket);
  for (const auto &[history, how] : uses) {
    if (how == Use::Read)
      history->readers.add(ticket);
    else
      *history = getHistory();
  }
}

void Submission::submit(const std::function<void(runtime::Stream &)> &body) {
  disc_ral_error_t *error = nullptr;
  {
    InRuntime stay;
    error = runOnStream(queue->execution, runtime::Completion::Enqueue, body);
  }
  finish(error);
  check("ExecutionError", error);
}
