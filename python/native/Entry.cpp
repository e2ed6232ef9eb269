//===- Entry.cpp - Calls an entry -----------------------------------------===//
//
// Arguments that fit as they are go straight to the runtime. For anything else
// the Python subclass's `_adapt` converts, copies or complains, and calls
// `_run` with arguments that do fit.
//
//===----------------------------------------------------------------------===//

#include "Core/Result.h"
#include "Module.h"

#include <cmath>
#include <cstring>

using namespace disc_ral;
using namespace disc_ral::python;
using namespace nb::literals;

thread_local Call *Call::current = nullptr;

namespace {
struct Parameter {
  bool bind(PyObject *argument, disc_ral_value_t &value, int64_t *words) const;
  bool bindNumber(PyObject *number, int64_t *word) const;
  bool bindArray(PyArrayObject *array, disc_ral_value_t &value,
                 int64_t *words) const;
  bool fits(const void *data, const int64_t *sizes,
            const int64_t *strides) const;

  const disc_ral_type_t &type;
  int64_t bytes;
  int typeNumber;
  bool isWritten;
};

class Entry {
public:
  Entry(nb::handle module, uint32_t index);

  /// Returns null if an argument does not fit as it is.
  nb::object tryRun(PyObject *const *arguments, size_t count, void *stream,
                    bool leaveOnDevice);
  bool fits(size_t position, nb::handle argument) const;

  vectorcallfunc vectorcall = nullptr;

private:
  nb::object makeResult(const Worker &worker, uint32_t position,
                        PyObject *const *arguments) const;

  nb::object holder;
  Module &module;
  uint32_t index, numResults = 0;
  std::vector<Parameter> parameters;
  size_t numWords = 0;
};
} // namespace

template <typename T>
static bool store(T number, int64_t *word) {
  std::memcpy(word, &number, sizeof(number));
  return true;
}

template <typename T>
static bool storeInteger(PyObject *number, int64_t *word) {
  if (!PyLong_CheckExact(number))
    return false;
  int overflow = 0;
  long long value = PyLong_AsLongLongAndOverflow(number, &overflow);
  return !overflow && T(value) == value && store(T(value), word);
}

bool Parameter::bindNumber(PyObject *number, int64_t *word) const {
  switch (type.element) {
  case DISC_RAL_I1:
    return PyBool_Check(number) && store(number == Py_True, word);
  case DISC_RAL_I32:
    return storeInteger<int32_t>(number, word);
  case DISC_RAL_I64:
    return storeInteger<int64_t>(number, word);
  case DISC_RAL_F32:
    return PyFloat_Check(number) &&
           std::isfinite(float(PyFloat_AS_DOUBLE(number))) &&
           store(float(PyFloat_AS_DOUBLE(number)), word);
  case DISC_RAL_F64:
    return PyFloat_Check(number) && store(PyFloat_AS_DOUBLE(number), word);
  default:
    return false;
  }
}

bool Parameter::fits(const void *data, const int64_t *sizes,
                     const int64_t *strides) const {
  bool matches = (reinterpret_cast<uintptr_t>(data) & (bytes - 1)) == 0;
  uint64_t dense = 1;
  for (int32_t axis = type.rank - 1; axis >= 0; --axis) {
    if (type.shape[axis] != DISC_RAL_DYNAMIC && type.shape[axis] != sizes[axis])
      return false;
    int64_t wanted = type.flags & DISC_RAL_TYPE_CONTIGUOUS
                         ? int64_t(dense)
                         : type.shape[type.rank + axis];
    matches &= wanted == strides[axis] || wanted == DISC_RAL_DYNAMIC ||
               sizes[axis] == 1;
    dense *= sizes[axis];
  }
  return matches || dense == 0;
}

bool Parameter::bindArray(PyArrayObject *array, disc_ral_value_t &value,
                          int64_t *words) const {
  int rank = PyArray_NDIM(array);
  if (PyArray_TYPE(array) != typeNumber || !PyArray_ISNOTSWAPPED(array) ||
      rank != std::max(type.rank, 0))
    return false;
  value.data = PyArray_DATA(array);
  if (type.rank == DISC_RAL_SCALAR)
    return true;
  if (isWritten && !PyArray_ISWRITEABLE(array))
    return false;
  int shift = __builtin_ctzll(bytes);
  for (int axis = 0; axis < rank; ++axis) {
    int64_t stride = PyArray_STRIDE(array, axis);
    if (stride & (bytes - 1))
      return false;
    words[axis] = PyArray_DIM(array, axis);
    words[rank + axis] = stride >> shift;
  }
  value.sizes = words;
  value.strides = words + rank;
  return fits(value.data, value.sizes, value.strides);
}

bool Parameter::bind(PyObject *argument, disc_ral_value_t &value,
                     int64_t *words) const {
  value = {};
  value.struct_size = sizeof(value);
  value.element = type.element;
  value.rank = type.rank;
  if (type.element == DISC_RAL_UNUSED)
    return true;
  if (PyArray_CheckExact(argument))
    return bindArray(reinterpret_cast<PyArrayObject *>(argument), value, words);
  if (type.rank == DISC_RAL_SCALAR) {
    value.data = words;
    return bindNumber(argument, words);
  }
  if (!nb::isinstance<Buffer>(argument) || !nb::inst_ready(argument))
    return false;
  const Buffer &buffer = *nb::inst_ptr<Buffer>(argument);
  value.data = buffer.data;
  value.sizes = buffer.shape.data();
  value.strides = buffer.strides.data();
  value.memory = buffer.memory;
  return buffer.element == type.element &&
         buffer.shape.size() == size_t(type.rank) &&
         !(isWritten && buffer.readOnly) &&
         fits(value.data, value.sizes, value.strides);
}

static size_t countWords(const disc_ral_type_t &type) {
  return std::max(2 * type.rank, 1);
}

Entry::Entry(nb::handle module, uint32_t index)
    : holder(nb::borrow(module)), module(nb::cast<Module &>(module)),
      index(index) {
  const disc_ral_entry_t *entry =
      disc_ral_module_entry(this->module.get(), index);
  if (!entry)
    throw nb::index_error("the module has no such entry");
  numResults = entry->num_results;
  for (uint32_t input = 0; input < entry->num_inputs; ++input) {
    const disc_ral_type_t &type = *disc_ral_entry_type(entry, input);
    parameters.push_back(
        {type, int64_t(disc_ral_element_bytes(type.element)),
         type.element == DISC_RAL_UNUSED ? 0 : dtypeOf(type.element)->type_num,
         (accessOf(*entry, input) & writeAccess) != 0});
    numWords += countWords(type);
  }
}

bool Entry::fits(size_t position, nb::handle argument) const {
  const Parameter &parameter = parameters.at(position);
  disc_ral_value_t value;
  std::vector<int64_t> words(countWords(parameter.type));
  return parameter.bind(argument.ptr(), value, words.data());
}

nb::object Entry::makeResult(const Worker &worker, uint32_t position,
                             PyObject *const *arguments) const {
  disc_ral_result_t *result =
      disc_ral_execution_result(worker.execution, position);
  const disc_ral_value_t &value = *disc_ral_result_value(result);
  if (value.element == DISC_RAL_UNUSED || value.rank == DISC_RAL_SCALAR)
    return makeScalar(value.element, value.data);

  nb::object owner;
  bool readOnly = false;
  if (int32_t input = disc_ral_result_aliased_input(result); input >= 0) {
    owner = ownerOf(arguments[input]);
    readOnly = isReadOnly(arguments[input]);
  } else {
    // Taken from the execution, so that the memory goes when the array does.
    owner = makeOwner(std::move(static_cast<runtime::Result *>(result)->block));
  }
  return makeArrayIn(value.memory, module.getOrdinal(),
                     static_cast<runtime::Result *>(result)->view(),
                     value.element, readOnly, std::move(owner));
}

nb::object Entry::tryRun(PyObject *const *arguments, size_t count, void *stream,
                         bool leaveOnDevice) {
  if (count != parameters.size())
    return {};
  std::unique_ptr<Worker> worker = module.take(stream);
  worker->values.resize(count);
  worker->words.resize(numWords);
  int64_t *words = worker->words.data();
  for (size_t input = 0; input < count; ++input) {
    const Parameter &parameter = parameters[input];
    if (!parameter.bind(arguments[input], worker->values[input], words)) {
      module.giveBack(std::move(worker));
      return {};
    }
    words += countWords(parameter.type);
  }

  Call call{holder, arguments, worker->values};
  Call *&current = Call::current;
  Call *outer = std::exchange(current, &call);
  disc_ral_error_t *error = nullptr;
  {
    InRuntime stay;
    error =
        (leaveOnDevice ? disc_ral_execution_enqueue : disc_ral_execution_run)(
            worker->execution, index, worker->values.data(), count);
    if (leaveOnDevice && !error)
      error = disc_ral_execution_wait(worker->execution);
  }
  current = outer;
  if (error) {
    module.giveBack(std::move(worker));
    if (!call.exception)
      check("ExecutionError", error);
    disc_ral_error_destroy(error);
    throw nb::python_error(std::move(*call.exception));
  }

  nb::object results = nb::none();
  if (numResults == 1) {
    results = makeResult(*worker, 0, arguments);
  } else if (numResults > 1) {
    nb::list list;
    for (uint32_t position = 0; position < numResults; ++position)
      list.append(makeResult(*worker, position, arguments));
    results = nb::tuple(list);
  }
  module.giveBack(std::move(worker));
  return results;
}

static PyObject *callEntry(PyObject *self, PyObject *const *arguments,
                           size_t flags, PyObject *keywords) {
  try {
    if (!keywords)
      if (nb::object results = nb::inst_ptr<Entry>(self)->tryRun(
              arguments, PyVectorcall_NARGS(flags), nullptr, false);
          results.is_valid())
        return results.release().ptr();
    nb::object adapt = nb::handle(self).attr("_adapt");
    return PyObject_Vectorcall(adapt.ptr(), arguments, flags, keywords);
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
  return nullptr;
}

void python::bindEntry(nb::module_ &module) {
  static const PyType_Slot slots[] = {
      {Py_tp_call, reinterpret_cast<void *>(PyVectorcall_Call)}, {0, nullptr}};
  nb::class_<Entry>(module, "Entry", nb::type_slots(slots))
      .def(
          "__init__",
          [](nb::pointer_and_handle<Entry> self, nb::handle module,
             uint32_t index) {
            new (self.p) Entry(module, index);
            // Python calls an object directly if its type says where the
            // function is. A subclass does not inherit that before 3.12.
            self.p->vectorcall = callEntry;
            PyTypeObject *type = Py_TYPE(self.h.ptr());
            type->tp_vectorcall_offset =
                reinterpret_cast<char *>(&self.p->vectorcall) -
                reinterpret_cast<char *>(self.h.ptr());
            type->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL;
          },
          "module"_a, "index"_a)
      .def("_fits", &Entry::fits, "position"_a, "argument"_a)
      .def(
          "_run",
          [](Entry &self, const nb::tuple &arguments, uintptr_t stream,
             bool leaveOnDevice) {
            nb::object results = self.tryRun(
                PySequence_Fast_ITEMS(arguments.ptr()), arguments.size(),
                reinterpret_cast<void *>(stream), leaveOnDevice);
            if (!results.is_valid())
              throw nb::value_error("an argument changed during the call");
            return results;
          },
          "arguments"_a, "stream"_a, "leave_on_device"_a);
}
