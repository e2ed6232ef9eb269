//===- Module.h - A loaded bundle -------------------------------*- C++ -*-===//

#ifndef DISC_RAL_PYTHON_MODULE_H
#define DISC_RAL_PYTHON_MODULE_H

#include "Arrays.h"
#include "Core/Device.h"

#include <memory>

namespace disc_ral::python {

using runtime::hostAccess;
using runtime::kernelAccess;
using runtime::writeAccess;

/// What may happen to an input. If the entry does not say, anything may.
inline uint32_t accessOf(const disc_ral_entry_t &entry, uint32_t index) {
  return entry.access ? entry.access[index]
                      : DISC_RAL_ACCESS_HOST_READ | DISC_RAL_ACCESS_HOST_WRITE;
}

inline bool isReadOnly(nb::handle array) {
  if (PyArray_Check(array.ptr()))
    return !PyArray_ISWRITEABLE(reinterpret_cast<PyArrayObject *>(array.ptr()));
  return nb::isinstance<Buffer>(array) &&
         nb::cast<const Buffer &>(array).readOnly;
}

/// What keeps an argument's memory alive, with no chain of views in between.
inline nb::object ownerOf(nb::handle array) {
  return nb::isinstance<Buffer>(array) ? nb::cast<const Buffer &>(array).owner
                                       : nb::borrow(array);
}

/// An execution, which is used again and again.
struct Worker {
  ~Worker() { disc_ral_execution_destroy(execution); }

  disc_ral_execution_t *execution = nullptr;
  void *stream = nullptr;
};

/// Holds no strong reference to a Python object, so it is in no cycle. The GIL
/// guards its members.
class Module {
public:
  explicit Module(disc_ral_module_t *module);
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;
  ~Module();

  disc_ral_module_t *get() const { return module; }
  int32_t getOrdinal() const;
  /// Null on the CPU.
  runtime::Device *getGpu() const { return gpu; }
  bool hasGlobalsOnGpu() const;

  /// A worker for the caller alone. A null `stream` is one of its own.
  std::unique_ptr<Worker> take(void *stream) {
    if (idle.empty() || idle.back()->stream != stream)
      return takeSlowly(stream);
    std::unique_ptr<Worker> worker = std::move(idle.back());
    idle.pop_back();
    return worker;
  }
  void giveBack(std::unique_ptr<Worker> worker) {
    idle.push_back(std::move(worker));
  }

private:
  std::unique_ptr<Worker> takeSlowly(void *stream);

  disc_ral_module_t *module;
  runtime::Device *gpu = nullptr;
  std::vector<std::unique_ptr<Worker>> idle;
};

/// A worker that is the caller's alone while this lives.
class Lease {
public:
  Lease(Module &module, void *stream)
      : module(module), worker(module.take(stream)) {}
  Lease(const Lease &) = delete;
  Lease &operator=(const Lease &) = delete;
  ~Lease() { module.giveBack(std::move(worker)); }

  disc_ral_execution_t *get() const { return worker->execution; }

private:
  Module &module;
  std::unique_ptr<Worker> worker;
};

/// A call of an entry, as the handlers that it reaches see it.
struct Call {
  /// The innermost on this thread.
  static thread_local Call *current;

  nb::handle module;
  PyObject *const *arguments;
  const disc_ral_value_t *values;
  size_t count;
  /// What a handler raised, a signal's included.
  std::unique_ptr<nb::python_error> exception = nullptr;
};

/// Runs `body` on the execution's stream, outside any entry.
disc_ral_error_t *
runOnStream(disc_ral_execution_t *execution, runtime::Completion completion,
            const std::function<void(runtime::Stream &)> &body);

/// Runs Python's signal handlers between the launches of each long call.
void watchForSignals(disc_ral_execution_t *execution);

/// Serves `name` with `function(operands, stream)`, which is held weakly. Each
/// type is an element and a rank, and an element of zero is a pointer.
void registerHandler(disc_ral_context_t *context, const std::string &name,
                     nb::handle function, bool onDevice,
                     std::vector<std::pair<int32_t, int32_t>> operands,
                     std::vector<std::pair<int32_t, int32_t>> results);

} // namespace disc_ral::python

#endif // DISC_RAL_PYTHON_MODULE_H
