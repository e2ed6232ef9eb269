//===- Entry.cpp - Calls an entry -----------------------------------------===//
//
// Arguments that fit as they are go straight to the runtime. For anything else
// the Python subclass's `_adapt` converts, copies or complains, and calls
// `_run` with arguments that do fit.
//
//===----------------------------------------------------------------------===//

#include "Entry.h"
#include "Core/Execution.h"
#include "Submission.h"

using namespace disc_ral;
using namespace disc_ral::python;
using namespace nb::literals;

thread_local Call *Call::current = nullptr;

Entry::Entry(nb::handle module, uint32_t index)
    : holder(nb::borrow(module)), module(nb::cast<Module &>(module)),
      index(index) {
  const auto &loaded = *static_cast<runtime::Module *>(this->module.get());
  const disc_ral_entry_t *entry = disc_ral_module_entry(&loaded, index);
  if (!entry)
    throw nb::index_error("the module has no such entry");
  for (uint32_t position = 0; position < entry->num_inputs + entry->num_results;
       ++position) {
    const disc_ral_type_t &type = *disc_ral_entry_type(entry, position);
    bool isInput = position < entry->num_inputs;
    uint32_t access = isInput ? accessOf(*entry, position) : writeAccess;
    Parameter parameter{
        type,
        runtime::elementBytes(type.element),
        isInput ? loaded.getInputAlignment(type.element, access)
                : runtime::elementAlignment(type.element),
        type.element == DISC_RAL_UNUSED ? 0 : dtypeOf(type.element)->type_num,
        toDLPack(type.element),
        access,
        (access & writeAccess) != 0,
        /*isOutput=*/!isInput};
    (isInput ? inputs : results).push_back(parameter);
    numWords += parameter.countWords();
  }
}

disc_ral_error_t *Entry::invoke(disc_ral_execution_t *execution,
                                const Frame &frame, bool enqueues,
                                Call &call) const {
  const disc_ral_value_t *values = frame.values.data();
  Call *&current = Call::current;
  Call *outer = std::exchange(current, &call);
  disc_ral_error_t *error =
      frame.hasOutputs
          ? (enqueues ? disc_ral_execution_enqueue_into
                      : disc_ral_execution_run_into)(
                execution, index, values, inputs.size(), values + inputs.size(),
                results.size())
          : (enqueues ? disc_ral_execution_enqueue : disc_ral_execution_run)(
                execution, index, values, inputs.size());
  current = outer;
  return error;
}

void Entry::run(disc_ral_execution_t *execution, const Frame &frame,
                PyObject *const *arguments, Submission *submission,
                bool enqueues) const {
  Call call{holder, arguments, frame.values.data(), inputs.size()};
  disc_ral_error_t *error = nullptr;
  {
    InRuntime stay;
    error = invoke(execution, frame, enqueues, call);
  }
  if (submission)
    submission->finish(error, /*isRaised=*/!call.exception);
  if (!error)
    return;
  if (!call.exception)
    check(frame.hasOutputs && error->code == DISC_RAL_ERROR_INVALID_ARGUMENT
              ? "ValueError"
              : "ExecutionError",
          error);
  disc_ral_error_destroy(error);
  throw nb::python_error(std::move(*call.exception));
}

static bool fits(const Entry &entry, size_t position, nb::handle argument) {
  const Parameter &parameter =
      position < entry.inputs.size()
          ? entry.inputs[position]
          : entry.results.at(position - entry.inputs.size());
  disc_ral_value_t value;
  std::vector<int64_t> words(parameter.countWords());
  return parameter.bind(argument.ptr(), value, words.data());
}

namespace {
/// One call on NumPy arrays, numbers and Buffers.
class Invocation {
public:
  /// `outputs` is null, or has an array or None for each result.
  Invocation(const Entry &entry, PyObject *const *arguments,
             PyObject *const *outputs)
      : entry(entry), frame(entry), arguments(arguments), outputs(outputs) {}

  /// Returns false if something does not fit as it is.
  bool bind();
  /// These return what `given` has, if anything, for a result with an output.
  nb::object run(void *stream, PyObject *const *given);
  nb::object enqueue(void *stream, bool waits, PyObject *const *given);

private:
  nb::object makeResult(uint32_t position, PyObject *const *given);
  nb::object makeResults(PyObject *const *given);

  const Entry &entry;
  Frame frame;
  PyObject *const *arguments, *const *outputs;
  runtime::Execution *execution = nullptr;
  Submission *submission = nullptr;
  /// Results that share an allocation share its history.
  std::vector<std::pair<const void *, std::shared_ptr<History>>> histories;
};
} // namespace

bool Invocation::bind() {
  int64_t *words = frame.words.data();
  disc_ral_value_t *value = frame.values.data();
  PyObject *const *object = arguments;
  for (const Parameter &input : entry.inputs) {
    if (!input.bind(*object++, *value++, words))
      return false;
    words += input.countWords();
  }
  if (!outputs)
    return true;
  frame.hasOutputs = true;
  object = outputs;
  for (const Parameter &result : entry.results) {
    if (!result.bind(*object++, *value++, words))
      return false;
    words += result.countWords();
  }
  return true;
}

nb::object Invocation::makeResult(uint32_t position, PyObject *const *given) {
  if (given && given[position] != Py_None)
    return nb::borrow(given[position]);
  runtime::Result &result = *execution->getResult(position);
  const disc_ral_value_t &value = result.value;
  if (value.element == DISC_RAL_UNUSED || value.rank == DISC_RAL_SCALAR)
    return makeScalar(value.element, value.data);

  const void *block = result.block.get();
  nb::handle aliased =
      result.aliasedInput < 0 ? nullptr : arguments[result.aliasedInput];
  // Taken from the execution, so that the memory goes when the array does.
  nb::object array = makeArrayIn(
      value.memory, entry.module.getOrdinal(), result.view(), value.element,
      aliased && isReadOnly(aliased),
      aliased ? ownerOf(aliased) : makeOwner(std::move(result.block)));
  if (value.memory == DISC_RAL_MEMORY_HOST)
    return array;

  std::shared_ptr<History> &history = nb::cast<Buffer &>(array).history;
  if (aliased) {
    history = nb::cast<Buffer &>(aliased).history;
    return array;
  }
  *history = submission->getHistory();
  for (const auto &[other, shared] : histories)
    if (other == block)
      history = shared;
  histories.emplace_back(block, history);
  return array;
}

nb::object Invocation::makeResults(PyObject *const *given) {
  size_t count = entry.results.size();
  if (count <= 1)
    return count ? makeResult(0, given) : nb::none();
  nb::object tuple = makeTuple(count);
  for (uint32_t position = 0; position < count; ++position)
    PyTuple_SET_ITEM(tuple.ptr(), position,
                     makeResult(position, given).release().ptr());
  return tuple;
}

nb::object Invocation::run(void *stream, PyObject *const *given) {
  if (entry.module.getGpu())
    followQueuedWork(entry.module);
  Lease worker(entry.module, stream);
  execution = &runtime::Execution::from(worker.get());
  entry.run(execution, frame, arguments);
  return makeResults(given);
}

nb::object Invocation::enqueue(void *stream, bool waits,
                               PyObject *const *given) {
  using Use = Submission::Use;
  nb::object results;
  History history;
  {
    Submission queued(entry.module, stream);
    submission = &queued;
    execution = &runtime::Execution::from(queued.getExecution());
    size_t numInputs = entry.inputs.size();
    for (size_t input = 0; input < numInputs; ++input) {
      const Parameter &parameter = entry.inputs[input];
      if (parameter.type.rank == DISC_RAL_SCALAR ||
          parameter.type.element == DISC_RAL_UNUSED)
        continue;
      queued.use(arguments[input],
                 parameter.isWritten ? Use::Update : Use::Read);
      waits |= parameter.isWritten &&
               frame.values[input].memory == DISC_RAL_MEMORY_HOST;
    }
    bool fillsHostArrays = false;
    for (size_t index = 0; outputs && index < entry.results.size(); ++index) {
      if (outputs[index] == Py_None)
        continue;
      queued.use(outputs[index], Use::Overwrite);
      fillsHostArrays |=
          frame.values[numInputs + index].memory == DISC_RAL_MEMORY_HOST;
    }
    entry.run(execution, frame, arguments, &queued, !fillsHostArrays);
    for (uint32_t position = 0; position < entry.results.size(); ++position)
      waits |=
          execution->getResult(position)->value.memory == DISC_RAL_MEMORY_HOST;
    results = makeResults(given);
    history = queued.getHistory();
    // What a capture leaves on the host is computed now, and never again.
    waits &= !queued.isCaptured();
  }
  if (waits)
    history.wait();
  return results;
}

/// Returns null unless all is on the host, and fits as it is.
static nb::object tryRun(const Entry &entry, PyObject *const *arguments,
                         PyObject *const *outputs) {
  if (Invocation direct(entry, arguments, outputs); direct.bind())
    return direct.run(nullptr, outputs);

  size_t numInputs = entry.inputs.size();
  std::vector<PyObject *> replaced(arguments, arguments + numInputs);
  if (outputs)
    replaced.insert(replaced.end(), outputs, outputs + entry.results.size());
  std::vector<nb::object> buffers;
  for (PyObject *&array : replaced)
    if (nb::object buffer = importQuickly(array); buffer.is_valid())
      array = buffers.emplace_back(std::move(buffer)).ptr();
  Invocation imported(entry, replaced.data(),
                      outputs ? replaced.data() + numInputs : nullptr);
  return !buffers.empty() && imported.bind() ? imported.run(nullptr, outputs)
                                             : nb::object();
}

/// Finds one output for each result in `*out`, which is what `out=` gave.
static PyObject *const *findOutputs(const Entry &entry, PyObject *const *out) {
  size_t count = entry.results.size();
  if (!PyTuple_CheckExact(*out))
    return count == 1 ? out : nullptr;
  return size_t(PyTuple_GET_SIZE(*out)) == count && count > 0
             ? PySequence_Fast_ITEMS(*out)
             : nullptr;
}

static PyObject *callEntry(PyObject *self, PyObject *const *arguments,
                           size_t flags, PyObject *keywords) {
  static PyObject *out = PyUnicode_InternFromString("out");
  return returnToPython([&] {
    const Entry &entry = *nb::inst_ptr<Entry>(self);
    size_t count = PyVectorcall_NARGS(flags);
    bool isSimple = count == entry.inputs.size();
    PyObject *const *outputs = nullptr;
    if (keywords && isSimple) {
      if (PyTuple_GET_SIZE(keywords) == 1 &&
          PyTuple_GET_ITEM(keywords, 0) == out)
        outputs = findOutputs(entry, arguments + count);
      isSimple = outputs != nullptr;
    }
    if (isSimple)
      if (nb::object results = tryRun(entry, arguments, outputs);
          results.is_valid())
        return results;
    nb::object adapt = nb::handle(self).attr("_adapt");
    return checked(
        PyObject_Vectorcall(adapt.ptr(), arguments, flags, keywords));
  });
}

static nb::object runAdapted(const Entry &entry, const nb::tuple &arguments,
                             const nb::tuple &outputs, const nb::tuple &given,
                             uintptr_t stream, bool onDevice, bool waits) {
  auto itemsOf = [](const nb::tuple &tuple) {
    return tuple.empty() ? nullptr : PySequence_Fast_ITEMS(tuple.ptr());
  };
  Invocation invocation(entry, itemsOf(arguments), itemsOf(outputs));
  if (!invocation.bind())
    throw nb::value_error("an argument changed during the call");
  auto *handle = reinterpret_cast<void *>(stream);
  return onDevice ? invocation.enqueue(handle, waits, itemsOf(given))
                  : invocation.run(handle, itemsOf(given));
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
      .def("_run", runAdapted, "arguments"_a, "outputs"_a, "given"_a,
           "stream"_a, "on_device"_a, "waits"_a);
}
