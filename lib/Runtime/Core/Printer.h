//===- Printer.h - gpu.printf -----------------------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_PRINTER_H
#define DISC_RAL_RUNTIME_CORE_PRINTER_H

#include "disc-ral-c/runtime.h"

#include <mutex>

namespace disc_ral::runtime {

/// Formats DISC_RAL_CALL_PRINTF's operands into a sink.
class Printer {
public:
  using Sink = void (*)(void *userData, const char *text, size_t size);

  /// A null `sink` is `stdout`.
  Printer(Sink sink, void *userData) : sink(sink), userData(userData) {}

  /// Writes once. Any format is safe: a value is converted to what its
  /// conversion wants, and a conversion that has no value or would follow a
  /// pointer is printed as written.
  void print(const char *format, const char *kinds, const void *values);

private:
  Sink sink;
  void *userData;
  std::mutex mutex;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_PRINTER_H
