//===- Entry.cpp - Calls an entry -----------------------------------------===//
//
// Arguments that fit as they are go straight to the runtime. For anything else
// the Python subclass's `_adapt` converts, copies or complains, and calls
// `_run` with arguments that do fit.
//
//===----------------------------------------------------------------------===//

#include "Entry.h"
#include "Core/Result.h"

using namespace disc_ral;
using namespace disc_ral::python;
using namespace nb::literals;

thread_local Call *Call::current = nullptr;

Entry::Entry(nb::handle module, uint32_t index)
    : holder(nb::borrow(module)), module(nb::cast<Module &>(module)),
      index(index) {
  const disc_ral_entry_t *entry =
      disc_ral_module_entry(this->module.get(), index);
  if (!entry)
    throw nb::index_error("the module has no such entry");
  for (uint32_t position = 0; position < entry->num_inputs + entry->num_results;
       ++position) {
    const disc_ral_type_t &type = *disc_ral_entry_type(entry, position);
    bool isInput = position < entry->num_inputs;
    bool isUsed = type.element != DISC_RAL_UNUSED;
    uint32_t access = isInput ? accessOf(*entry, position) : writeAccess;
    Parameter parameter{type, runtime::elementBytes(type.element),
                        runtime::elementAlignment(type.element),
                        // The types of ml_dtypes cost an import.
                        isUsed && isInput ? dtypeOf(type.element)->type_num : 0,
                        toDLPack(type.element), access,
                        (access & writeAccess) != 0};
    (isInput ? inputs : results).push_back(parameter);
    numWords += parameter.countWords();
  }
}

void Entry::run(disc_ral_execution_t *execution, const Frame &frame,
                PyObject *const *arguments, bool enqueues) const {
  const disc_ral_value_t *values = frame.values.data();
  Call call{holder, arguments, values, inputs.size()};
  Call *&current = Call::current;
  Call *outer = std::exchange(current, &call);
  disc_ral_error_t *error = nullptr;
  {
    InRuntime stay;
    error = (enqueues ? disc_ral_execution_enqueue : disc_ral_execution_run)(
        execution, index, values, inputs.size());
    if (enqueues && !error)
      error = disc_ral_execution_wait(execution);
  }
  current = outer;
  if (!error)
    return;
  if (!call.exception)
    check("ExecutionError", error);
  disc_ral_error_destroy(error);
  throw nb::python_error(std::move(*call.exception));
}

static bool fits(const Entry &entry, size_t position, nb::handle argument) {
  const Parameter &parameter = entry.inputs.at(position);
  disc_ral_value_t value;
  std::vector<int64_t> words(parameter.countWords());
  return parameter.bind(argument.ptr(), value, words.data());
}

static nb::object makeResult(const Entry &entry,
                             disc_ral_execution_t *execution, uint32_t position,
                             PyObject *const *arguments) {
  disc_ral_result_t *result = disc_ral_execution_result(execution, position);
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
  return makeArrayIn(value.memory, entry.module.getOrdinal(),
                     static_cast<runtime::Result *>(result)->view(),
                     value.element, readOnly, std::move(owner));
}

/// Returns null if an argument does not fit as it is.
static nb::object tryRun(const Entry &entry, PyObject *const *arguments,
                         size_t count, void *stream, bool leaveOnDevice) {
  if (count != entry.inputs.size())
    return {};
  Frame frame(entry);
  int64_t *words = frame.words.data();
  for (size_t input = 0; input < count; ++input) {
    const Parameter &parameter = entry.inputs[input];
    if (!parameter.bind(arguments[input], frame.values[input], words))
      return {};
    words += parameter.countWords();
  }

  Lease worker(entry.module, stream);
  entry.run(worker.get(), frame, arguments, leaveOnDevice);
  if (entry.results.empty())
    return nb::none();
  if (entry.results.size() == 1)
    return makeResult(entry, worker.get(), 0, arguments);
  nb::list list;
  for (uint32_t position = 0; position < entry.results.size(); ++position)
    list.append(makeResult(entry, worker.get(), position, arguments));
  return nb::tuple(list);
}

static nb::object tryRunOnTensors(const Entry &entry,
                                  PyObject *const *arguments, size_t count) {
  std::vector<nb::object> buffers;
  std::vector<PyObject *> replaced(arguments, arguments + count);
  for (PyObject *&argument : replaced)
    if (nb::object buffer = importQuickly(argument); buffer.is_valid())
      argument = buffers.emplace_back(std::move(buffer)).ptr();
  return buffers.empty()
             ? nb::object()
             : tryRun(entry, replaced.data(), count, nullptr, false);
}

static PyObject *callEntry(PyObject *self, PyObject *const *arguments,
                           size_t flags, PyObject *keywords) {
  return returnToPython([&] {
    if (!keywords) {
      const Entry &entry = *nb::inst_ptr<Entry>(self);
      size_t count = PyVectorcall_NARGS(flags);
      nb::object results = tryRun(entry, arguments, count, nullptr, false);
      if (!results.is_valid())
        results = tryRunOnTensors(entry, arguments, count);
      if (results.is_valid())
        return results;
    }
    nb::object adapt = nb::handle(self).attr("_adapt");
    return checked(
        PyObject_Vectorcall(adapt.ptr(), arguments, flags, keywords));
  });
}

void python::bindEntry(nb::module_ &module) {
  nb::class_<Entry>(module, "Entry", nb::type_slots(vectorcallSlots))
      .def(
          "__init__",
          [](nb::pointer_and_handle<Entry> self, nb::handle module,
             uint32_t index) {
            new (self.p) Entry(module, index);
            enableVectorcall(self.h, self.p->vectorcall = callEntry);
          },
          "module"_a, "index"_a)
      .def("_fits", fits, "position"_a, "argument"_a)
      .def(
          "_run",
          [](Entry &self, const nb::tuple &arguments, uintptr_t stream,
             bool leaveOnDevice) {
            nb::object results = tryRun(
                self, PySequence_Fast_ITEMS(arguments.ptr()), arguments.size(),
                reinterpret_cast<void *>(stream), leaveOnDevice);
            if (!results.is_valid())
              throw nb::value_error("an argument changed during the call");
            return results;
          },
          "arguments"_a, "stream"_a, "leave_on_device"_a);
}
