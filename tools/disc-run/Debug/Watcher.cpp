//===- Watcher.cpp - Runs an entry and tells listeners its calls ----------===//

#include "disc-run/Debug/Watcher.h"

#include <charconv>
#include <ctime>
#include <utility>

using namespace disc_ral;
using namespace disc_ral::runner;

int64_t runner::getNanoseconds() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * int64_t(1'000'000'000) + time.tv_nsec;
}

Watcher::Watcher(Execution &execution, std::vector<Listener *> listeners,
                 const char *role)
    : execution(execution), listeners(std::move(listeners)), role(role) {
  disc_ral_observer_t observer = {sizeof(observer), this, relay<true>,
                                  relay<false>};
  check(disc_ral_execution_observe(execution.get(), &observer));
}

Watcher::~Watcher() {
  disc_ral_error_destroy(disc_ral_execution_observe(execution.get(), nullptr));
}

int64_t Watcher::run(uint32_t entry,
                     const std::vector<disc_ral_value_t> &inputs) {
  numCalls = 0;
  disc_ral_error_t *error = disc_ral_execution_run(
      execution.get(), entry, inputs.data(), inputs.size());
  if (thrown) {
    disc_ral_error_destroy(error);
    std::rethrow_exception(std::exchange(thrown, nullptr));
  }
  check(error);
  return numCalls;
}

template <bool IsBefore>
int32_t Watcher::relay(void *data, disc_ral_execution_t *execution,
                       const disc_ral_event_t *event) {
  Watcher &self = *static_cast<Watcher *>(data);
  bool counts = event->kind == DISC_RAL_EVENT_LAUNCH ||
                event->kind == DISC_RAL_EVENT_DISPATCH;
  self.numCalls += IsBefore && counts;
  self.current = nullptr;
  try {
    Call call{*event, execution, counts ? self.numCalls - 1 : -1};
    for (Listener *listener : self.listeners)
      IsBefore ? listener->before(call) : listener->after(call);
  } catch (...) {
    self.thrown = std::current_exception();
    return disc_ral_execution_fail(execution, "stopped by disc-run");
  }
  if (IsBefore && counts)
    self.current = event;
  return 0;
}

void Watcher::onCrash() noexcept {
  if (!current)
    return;
  char position[24] = {};
  std::to_chars(position, std::end(position) - 1, numCalls - 1);
  const char *location = current->location;
  writeInCrash({"  in call ", position, role,
                current->kernel ? " (kernel '" : " (handler '", current->name,
                "')", location ? " at " : "", location ? location : "", "\n"});
}
