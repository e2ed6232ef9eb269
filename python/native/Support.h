//===- Support.h - Errors and the GIL ---------------------------*- C++ -*-===//

#ifndef DISC_RAL_PYTHON_SUPPORT_H
#define DISC_RAL_PYTHON_SUPPORT_H

#include <nanobind/nanobind.h>

#include "Core/Error.h"

namespace nb = nanobind;

namespace disc_ral::python {

/// Sets the Python exception for an error: the class `kind` of
/// disc_ral._errors, or a built-in one.
void setError(const char *kind, const disc_ral_error_t &error);

/// Destroys and throws `error`, unless it is null.
void check(const char *kind, disc_ral_error_t *error);

/// Bytes from a file or a program, which need not be UTF-8.
nb::object decode(std::string_view text, const char *errors = "replace");

/// The same, but names that differ stay different.
inline nb::object decodeName(std::string_view name) {
  return decode(name, "surrogateescape");
}

/// Lets other Python threads run.
class WithoutGil {
public:
  WithoutGil() : state(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil &) = delete;
  WithoutGil &operator=(const WithoutGil &) = delete;
  ~WithoutGil();

private:
  PyThreadState *state;
};

/// A stay in the runtime, without the GIL. A fork waits for those under way,
/// since the child would find their locks held for good.
class InRuntime {
public:
  InRuntime();
  InRuntime(const InRuntime &) = delete;
  InRuntime &operator=(const InRuntime &) = delete;
  ~InRuntime();

private:
  PyThreadState *state;
};

/// A call back into Python, on behalf of a stay in the runtime.
class InPython {
public:
  InPython();
  InPython(const InPython &) = delete;
  InPython &operator=(const InPython &) = delete;
  ~InPython();

private:
  PyGILState_STATE state;
};

/// Runs `body` in the runtime, and raises its failure as a `kind`.
template <typename Body>
void runWithoutGil(const char *kind, Body &&body) {
  disc_ral_error_t *error = nullptr;
  {
    InRuntime stay;
    error = body();
  }
  check(kind, error);
}

/// A context's sink. It goes through `sys.stdout`, so that the text is in order
/// and shows in a notebook.
void print(void *, const char *text, size_t size);

/// Takes over what Python's C API returned, or raises if that is null.
inline nb::object checked(PyObject *object) {
  if (!object)
    throw nb::python_error();
  return nb::steal(object);
}

/// A tuple whose items have yet to be set.
inline nb::object makeTuple(size_t size) { return checked(PyTuple_New(size)); }

/// Sets the Python exception for the C++ exception that is being handled.
void restoreException();

/// For a function that Python calls without nanobind.
template <typename Body>
PyObject *returnToPython(Body &&body) {
  try {
    return body().release().ptr();
  } catch (...) {
    restoreException();
    return nullptr;
  }
}

/// Has Python call `self` through `function`, which is a member of it. Its
/// class needs these slots.
void enableVectorcall(nb::handle self, const vectorcallfunc &function);
extern const PyType_Slot vectorcallSlots[];

void prepareForForks();

void bindArrays(nb::module_ &module);
void bindCompiler(nb::module_ &module);
void bindDLPack(nb::module_ &module);
void bindEntry(nb::module_ &module);
void bindModule(nb::module_ &module);
void bindOutline(nb::module_ &module);
void bindQueue(nb::module_ &module);
void bindTensorFunction(nb::module_ &module);
void bindTorchKernel(nb::module_ &module);
void bindXlaTarget(nb::module_ &module);

} // namespace disc_ral::python

#endif // DISC_RAL_PYTHON_SUPPORT_H
