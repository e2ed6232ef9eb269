//===- Queues.h - Work that waits to be run ---------------------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_QUEUES_H
#define DISC_RAL_STANDIN_QUEUES_H

#include <cuda.h>

#include <deque>
#include <functional>
#include <memory>
#include <vector>

namespace standin {

struct Queue;
struct Region;

/// Stands for the first `count` operations that were ever added to `queue`.
struct Mark {
  std::shared_ptr<Queue> queue;
  size_t count = 0;
};

struct Operation {
  std::vector<Region *> regions;
  /// Empty for a wait on an event.
  std::function<void()> run;
  CUmodule module = nullptr;
  Mark after = {};
  /// Once captured, the address and serial of each region, which may be freed.
  std::vector<std::pair<uintptr_t, long>> identities = {};
};

struct Queue {
  std::deque<Operation> operations;
  size_t numTaken = 0;
};

inline Mark markEnd(const std::shared_ptr<Queue> &queue) {
  return {queue, queue->numTaken + queue->operations.size()};
}

/// Takes the operations up to `mark`, and those that they wait for, and no
/// others. So a missing dependency shows as a wrong result.
inline void drain(const Mark &mark,
                  const std::function<void(Operation &)> &visit) {
  while (mark.queue && mark.queue->numTaken < mark.count) {
    Operation operation = std::move(mark.queue->operations.front());
    mark.queue->operations.pop_front();
    ++mark.queue->numTaken;
    drain(operation.after, visit);
    if (operation.run)
      visit(operation);
  }
}

} // namespace standin

#endif // DISC_RAL_STANDIN_QUEUES_H
