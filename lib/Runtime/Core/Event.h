//===- Event.h - A point in the work of a GPU's stream ----------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_EVENT_H
#define DISC_RAL_RUNTIME_CORE_EVENT_H

#include <cstdint>
#include <optional>

namespace disc_ral::runtime {

/// Lets an embedder follow enqueued work without touching its stream again,
/// which may be capturing or destroyed by then. Any thread may use it.
class Event {
public:
  virtual ~Event() = default;

  /// Stands for the work that is on `stream` now.
  virtual void record(void *stream) = 0;
  /// Makes later work on `stream` follow it.
  virtual void precede(void *stream) = 0;

  /// These two yield the driver's status, which is zero unless the GPU faulted.
  /// `query` yields nothing while the work is unfinished.
  virtual std::optional<int32_t> query() = 0;
  virtual int32_t wait() = 0;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_EVENT_H
