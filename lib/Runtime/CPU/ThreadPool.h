//===- ThreadPool.h - Threads that help with launches -----------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CPU_THREADPOOL_H
#define DISC_RAL_RUNTIME_CPU_THREADPOOL_H

#include "CPU/Scratch.h"

#include <atomic>

namespace disc_ral::runtime {

/// The caller does the work, and whichever workers turn up in time help. So a
/// busy, sleeping or missing worker never delays a launch.
class ThreadPool {
public:
  /// Takes pieces of a job until none is left.
  using Work = void (*)(void *job, Scratch &scratch) noexcept;

  /// `threads` counts the caller; zero is the CPUs in the affinity mask.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool &) = delete;
  ThreadPool &operator=(const ThreadPool &) = delete;
  ~ThreadPool();

  int getThreads() const { return threads; }

  /// Calls `work` on this thread and on workers, of which it wakes at most
  /// `wanted`. Returns when every call has. Any number of threads may do this
  /// at once.
  void run(Work work, void *job, int wanted, Scratch &scratch);

private:
  class Workers;
  Workers &getWorkers();

  int threads;
  /// Started on first use, and again in the child of a fork.
  std::atomic<Workers *> workers{nullptr};
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CPU_THREADPOOL_H
