//===- ThreadPool.cpp - Threads that help with launches -------------------===//
//
// Built on atomics and futexes alone: a fork cannot leave a lock held, and
// starting a job costs no system call while the workers are still spinning.
//
//===----------------------------------------------------------------------===//

#include "CPU/ThreadPool.h"

#include <algorithm>
#include <chrono>
#include <climits>
#include <csignal>
#include <linux/futex.h>
#include <memory>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <vector>

using namespace disc_ral::runtime;

using Word = std::atomic<uint32_t>;

/// Long enough to bridge the host code between two launches.
static constexpr std::chrono::microseconds spinTime{100};
static constexpr size_t cacheLine = 64;

static void sleepWhile(Word &word, uint32_t value) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr, nullptr, 0);
}

static void wake(Word &word, int count) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, count, nullptr, nullptr, 0);
}

static void relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Returns false if `isDone` stays false for the whole spin time.
template <typename Predicate>
static bool spinUntil(Predicate isDone) {
  using Clock = std::chrono::steady_clock;
  if (isDone())
    return true;
  Clock::time_point deadline = Clock::now() + spinTime;
  do {
    for (int i = 0; i < 64; ++i) {
      if (isDone())
        return true;
      relax();
    }
  } while (Clock::now() < deadline);
  return false;
}

namespace {

/// Where a job is offered. It belongs to the pool, so that a late worker can
/// look at it after the job is gone.
struct alignas(cacheLine) Slot {
  static constexpr uint32_t taken = 1u << 31;
  static constexpr uint32_t open = 1u << 30;
  static constexpr uint32_t ownerAsleep = 1u << 29;
  static constexpr uint32_t helperCount = ownerAsleep - 1;

  bool tryOffer(ThreadPool::Work newWork, void *newJob) {
    uint32_t free = 0;
    if (!state.compare_exchange_strong(free, taken))
      return false;
    work = newWork;
    job = newJob;
    state = taken | open;
    return true;
  }

  void help(Scratch &scratch) {
    uint32_t seen = state;
    do {
      if (!(seen & open))
        return;
    } while (!state.compare_exchange_weak(seen, seen + 1));
    work(job, scratch);
    if (state.fetch_sub(1) == (taken | ownerAsleep | 1))
      wake(state, 1);
  }

  /// Admits no more helpers, and waits for those that joined.
  void withdraw() {
    state &= ~open;
    if (!spinUntil([&] { return (state & helperCount) == 0; }))
      for (uint32_t seen = state |= ownerAsleep; seen & helperCount;
           seen = state)
        sleepWhile(state, seen);
    state = 0;
  }

  Word state{0};
  ThreadPool::Work work = nullptr;
  void *job = nullptr;
};

} // namespace

class ThreadPool::Workers {
public:
  ~Workers() {
    stopping = true;
    announce(INT_MAX);
    for (pthread_t thread : handles)
      pthread_join(thread, nullptr);
  }

  /// Fewer workers than asked for only make launches slower.
  void start(int count) {
    handles.reserve(count);
    // The application's signals are for its own threads.
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF})
      sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    for (int i = 0; i < count; ++i) {
      pthread_t thread;
      if (pthread_create(&thread, nullptr, serve, this) != 0)
        break;
      handles.push_back(thread);
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  /// Returns null if so many jobs are running that one more gains nothing.
  Slot *offer(Work work, void *job, int wanted) {
    for (Slot &slot : slots) {
      if (slot.tryOffer(work, job)) {
        announce(wanted);
        return &slot;
      }
    }
    return nullptr;
  }

  /// A child of a fork has this object, but none of its threads.
  bool areInThisProcess() const { return process == getpid(); }

private:
  void announce(int wanted) {
    ++announcements;
    if (sleepers != 0)
      wake(announcements, wanted);
  }

  static void *serve(void *argument) {
    Workers &self = *static_cast<Workers *>(argument);
    pthread_setname_np(pthread_self(), "disc-ral-worker");
    Scratch scratch;
    for (uint32_t seen = self.announcements; !self.stopping;
         seen = self.announcements) {
      for (Slot &slot : self.slots)
        slot.help(scratch);
      if (spinUntil([&] { return self.announcements != seen; }))
        continue;
      ++self.sleepers;
      sleepWhile(self.announcements, seen);
      --self.sleepers;
    }
    return nullptr;
  }

  Slot slots[16];
  alignas(cacheLine) Word announcements{0};
  Word sleepers{0};
  std::atomic<bool> stopping{false};
  pid_t process = getpid();
  std::vector<pthread_t> handles;
};

static int countAllowedCpus() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
    return CPU_COUNT(&allowed);
  return std::max(1L, sysconf(_SC_NPROCESSORS_ONLN));
}

ThreadPool::ThreadPool(int threads)
    : threads(threads ? threads : countAllowedCpus()) {}

ThreadPool::~ThreadPool() {
  if (Workers *current = workers; current && current->areInThisProcess())
    delete current;
}

ThreadPool::Workers &ThreadPool::getWorkers() {
  Workers *current = workers;
  if (current && current->areInThisProcess())
    return *current;
  // A parent's workers are abandoned: they cannot be joined from here.
  auto fresh = std::make_unique<Workers>();
  if (!workers.compare_exchange_strong(current, fresh.get()))
    return *current;
  current = fresh.release();
  current->start(threads - 1);
  return *current;
}

void ThreadPool::run(Work work, void *job, int wanted, Scratch &scratch) {
  Slot *slot = getWorkers().offer(work, job, wanted);
  work(job, scratch);
  if (slot)
    slot->withdraw();
}
