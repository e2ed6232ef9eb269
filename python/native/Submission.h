//===- Submission.h - Orders a call after the work on its arrays *- C++ -*-===//

#ifndef DISC_RAL_PYTHON_SUBMISSION_H
#define DISC_RAL_PYTHON_SUBMISSION_H

#include "Arrays.h"
#include "Queue.h"

namespace disc_ral::python {

/// The latest ticket of each queue. If it succeeded, so did those before it.
class Tickets {
public:
  void add(const std::shared_ptr<Ticket> &ticket);
  void add(const Tickets &other);
  /// A copy, since another thread may add to them during a wait.
  std::vector<std::shared_ptr<Ticket>> get() const { return tickets; }

private:
  std::vector<std::shared_ptr<Ticket>> tickets;
};

/// The queued work on one allocation. Its views share it.
struct History {
  /// Waits until the content is ready, and raises if it is wrong.
  void wait() const;
  /// Makes later work on `stream` follow all of ours. Raises if the content is
  /// known to be wrong. A null `stream` needs no order.
  void precede(void *stream) const;

  /// The writers include the calls that made their arguments, and so on.
  Tickets writers, readers;
};

/// One call's use of a queue.
class Submission {
public:
  enum class Use { Read, Update, Overwrite };

  Submission(Module &module, void *stream);
  Submission(const Submission &) = delete;
  Submission &operator=(const Submission &) = delete;
  ~Submission() { queue->isInUse = false; }

  disc_ral_execution_t *getExecution() const { return queue->execution; }
  bool isCaptured() const { return queue->isForGraphs; }

  /// Orders the work after that on `array`, and keeps its memory until the end.
  void use(nb::handle array, Use how);
  /// Follows the use of the execution, which may have failed with `error`.
  void finish(const disc_ral_error_t *error, bool isRaised = true);
  /// Queues `body` outside any entry, and finishes.
  void submit(const std::function<void(runtime::Stream &)> &body);

  /// That of new memory that the work writes.
  History getHistory() const { return {sources, {}}; }

private:
  std::shared_ptr<Queue> queue;
  Queue::Lock lock;
  std::vector<nb::object> kept;
  uint64_t keptBytes = 0;
  std::vector<std::pair<std::shared_ptr<History>, Use>> uses;
  Tickets sources;
};

/// Comes before a call on a GPU that waits for its work.
void followQueuedWork(const Module &module);

} // namespace disc_ral::python

#endif // DISC_RAL_PYTHON_SUBMISSION_H
