//===- Support.cpp - Errors and the GIL -----------------------------------===//

#include "Support.h"

#include <atomic>
#include <memory>
#include <pthread.h>
#include <unistd.h>

using namespace disc_ral;
using namespace disc_ral::python;

nb::object python::decode(std::string_view text, const char *errors) {
  PyObject *string = PyUnicode_DecodeUTF8(text.data(), text.size(), errors);
  if (!string)
    throw nb::python_error();
  return nb::steal(string);
}

void python::setError(const char *kind, const disc_ral_error_t &error) {
  nb::object type =
      nb::getattr(nb::module_::import_("disc_ral._errors"), kind, nb::handle());
  if (!type.is_valid())
    type = nb::builtins()[kind];
  nb::object exception = type(decode(disc_ral_error_message(&error)));
  if (const char *kernel = disc_ral_error_kernel(&error))
    exception.attr("kernel") = decode(kernel);
  if (const char *handler = disc_ral_error_handler(&error))
    exception.attr("handler") = decode(handler);
  PyErr_SetObject(type.ptr(), exception.ptr());
}

void python::check(const char *kind, disc_ral_error_t *error) {
  if (!error)
    return;
  std::unique_ptr<disc_ral_error_t, decltype(&disc_ral_error_destroy)> owner(
      error, disc_ral_error_destroy);
  setError(kind, *error);
  throw nb::python_error();
}

void python::restoreException() {
  try {
    throw;
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const nb::builtin_exception &error) {
    PyErr_SetString(error.type() == nb::exception_type::type_error
                        ? PyExc_TypeError
                        : PyExc_ValueError,
                    error.what());
  } catch (const runtime::Error &error) {
    setError("ExecutionError", error);
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
}

const PyType_Slot python::vectorcallSlots[] = {
    {Py_tp_call, reinterpret_cast<void *>(PyVectorcall_Call)}, {0, nullptr}};

void python::enableVectorcall(nb::handle self, const vectorcallfunc &function) {
  // Python calls an object directly if its type says where the function is. A
  // subclass does not inherit that before 3.12.
  PyTypeObject *type = Py_TYPE(self.ptr());
  type->tp_vectorcall_offset = reinterpret_cast<const char *>(&function) -
                               reinterpret_cast<const char *>(self.ptr());
  type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
}

/// Before 3.14, Python ends a daemon thread that wants the GIL during shutdown
/// by unwinding its stack, which would run our destructors without the GIL.
template <typename Body>
static auto takeGil(Body body) {
  try {
    return body();
  } catch (...) {
    for (;;)
      pause();
  }
}

WithoutGil::~WithoutGil() {
  takeGil([&] { PyEval_RestoreThread(state); });
}

/// It grows only under the GIL, which `os.fork` holds.
static std::atomic<int> numStays{0};

InRuntime::InRuntime() {
  numStays.fetch_add(1, std::memory_order_relaxed);
  state = PyEval_SaveThread();
}

InRuntime::~InRuntime() {
  numStays.fetch_sub(1, std::memory_order_release);
  takeGil([&] { PyEval_RestoreThread(state); });
}

InPython::InPython() {
  numStays.fetch_sub(1, std::memory_order_release);
  state = takeGil(PyGILState_Ensure);
}

InPython::~InPython() {
  numStays.fetch_add(1, std::memory_order_relaxed);
  PyGILState_Release(state);
}

/// A thread that prints holds the context's printer while it waits for the GIL,
/// so none may when a thread with the GIL forks.
static std::atomic<int> numPrinting{0}, numForking{0};

void python::print(void *, const char *text, size_t size) {
  ++numPrinting;
  if (numForking > 0) {
    [[maybe_unused]] ssize_t written = write(STDOUT_FILENO, text, size);
  } else {
    InPython inPython;
    try {
      nb::object file = nb::borrow(PySys_GetObject("stdout"));
      if (file.is_valid() && !file.is_none())
        file.attr("write")(decode({text, size}));
    } catch (nb::python_error &error) {
      error.discard_as_unraisable("gpu.printf");
    }
  }
  --numPrinting;
}

/// A stay that outlasts this is in a kernel, where it holds no lock.
static void waitForZero(const std::atomic<int> &count) {
  constexpr int maxMilliseconds = 1000;
  for (int waited = 0; waited < maxMilliseconds && count > 0; ++waited)
    usleep(1000);
}

void python::prepareForForks() {
  using namespace nb::literals;
  nb::module_::import_("os").attr("register_at_fork")(
      "before"_a = nb::cpp_function([] {
        ++numForking;
        if (numPrinting > 0) {
          WithoutGil withoutGil;
          waitForZero(numPrinting);
        }
      }),
      "after_in_parent"_a = nb::cpp_function([] { --numForking; }));
  pthread_atfork([] { waitForZero(numStays); }, nullptr,
                 [] { numStays = numPrinting = numForking = 0; });
}
