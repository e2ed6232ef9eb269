//===- Queue.h - Work that calls have left on a GPU -------------*- C++ -*-===//
//
// Each call gets a ticket, with an event behind its work. Only a call that
// names a stream touches it, and all later waiting and ordering goes by the
// events. The GIL guards everything here but a queue's execution, which has a
// lock.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_PYTHON_QUEUE_H
#define DISC_RAL_PYTHON_QUEUE_H

#include "Core/Device.h"
#include "Support.h"

#include <deque>
#include <mutex>

namespace disc_ral::python {

class Module;
class Queue;

/// What went wrong in work whose call had returned.
struct Failure {
  [[noreturn]] void raise();

  runtime::Error error;
  uint64_t thread;
  bool isRaised = false, isRaisedOnItsThread = false;
};

struct Ticket {
  /// Null once the outcome is known. The work of graphs is never over.
  std::shared_ptr<Queue> queue;
  /// Null for graphs.
  std::shared_ptr<runtime::Event> event;
  std::shared_ptr<Failure> failure;
  uint64_t serial = 0;
  /// The owners of the memory that the work uses, and its size.
  std::vector<nb::object> kept;
  uint64_t keptBytes = 0;
};

/// The calls that one thread makes of one module on one stream.
class Queue : public std::enable_shared_from_this<Queue> {
public:
  /// One that no call is using. If the stream is capturing, it is for graphs.
  static std::shared_ptr<Queue> find(Module &module, void *stream);
  /// Those of `module`, or of all if that is null.
  static std::vector<std::shared_ptr<Queue>> list(const Module *module);
  /// Waits for the queues of `module`, or for all, and ends them.
  static void close(const Module *module);

  Queue(Module &module, void *stream, bool isForGraphs);
  ~Queue();

  class Lock {
  public:
    explicit Lock(Queue &queue);

  private:
    std::unique_lock<std::recursive_mutex> lock;
  };

  /// Follows each use of the execution that succeeded.
  std::shared_ptr<Ticket> issue(std::vector<nb::object> kept, uint64_t bytes);
  /// Follows each that failed, since the cause may be an earlier call's work.
  void noteError(const disc_ral_error_t &error, bool isRaised);

  /// Settles the tickets whose work is over. None of these three raises.
  void poll();
  void waitFor(const Ticket &ticket);
  void finish();
  /// Waits if the host has run far ahead.
  void throttle();

  bool isThisThreads() const;
  /// Whether work on `other` follows ours without an event.
  bool isOn(void *other) const;
  std::shared_ptr<Ticket> getLast() const {
    return pending.empty() ? nullptr : pending.back();
  }

  const Module *const module;
  runtime::Device &gpu;
  void *const stream;
  const bool isForGraphs;
  disc_ral_execution_t *execution = nullptr;
  bool isInUse = false;

private:
  runtime::Stream &getStream() const;
  bool hasNewFailure() const;
  void collect(int32_t status, const Ticket *finished);
  std::shared_ptr<Failure> retire(int32_t status);
  void settle(size_t count, const std::shared_ptr<Failure> &failure);

  const uint64_t thread;
  std::recursive_mutex mutex;
  std::deque<std::shared_ptr<Ticket>> pending;
  std::vector<std::shared_ptr<runtime::Event>> spareEvents;
  uint64_t numIssued = 0, numFailures = 0, keptBytes = 0;
  /// Stands for every launch of every graph, and keeps the module loaded.
  std::shared_ptr<Ticket> replays;
};

/// Raises a failure that this thread has yet to hear of, or else perhaps one
/// that no thread has.
void raiseFailures(bool ofOtherThreads);

/// Comes before a call on a GPU. Raises what this thread has yet to hear of.
void catchUp(const Module &module);

} // namespace disc_ral::python

#endif // DISC_RAL_PYTHON_QUEUE_H
