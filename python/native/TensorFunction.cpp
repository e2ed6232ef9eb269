//===- TensorFunction.cpp - An entry on a library's own tensors -----------===//
//
// As with the library's own ops, work on a GPU goes on its current stream,
// whose order is all that protects the tensors' memory.
//
//===----------------------------------------------------------------------===//

#include "TensorFunction.h"
#include "Core/Execution.h"
#include "Submission.h"

#include <cstring>

using namespace disc_ral;
using namespace disc_ral::python;
using namespace nb::literals;

/// A size that `result_shapes` leaves open.
static constexpr int64_t unknownSize = DISC_RAL_DYNAMIC;

TensorFunction::TensorFunction(nb::handle entry, nb::handle library)
    : holder(nb::borrow(entry)), entry(nb::cast<const Entry &>(entry)),
      types(library.attr("types")), dtypes(library.attr("dtypes")),
      api(findExchangeApi(reinterpret_cast<PyTypeObject *>(types[0].ptr()))),
      emptyOnHost(library.attr("empty_on_host")),
      emptyOnDevice(library.attr("empty_on_device")),
      makeDense(library.attr("make_dense")),
      findShapes(library.attr("find_shapes")),
      checkShapes(library.attr("check_shapes")),
      checkResult(library.attr("check_result")), adapt(library.attr("adapt")),
      requests(this->entry.results.size()) {
  if (!api || !api->dltensor_from_py_object_no_sync)
    throw nb::type_error("the tensors lack DLPack's C exchange API");
}

static nb::object tupleOf(const int64_t *numbers, int32_t count) {
  nb::object tuple = makeTuple(count);
  for (int32_t index = 0; index < count; ++index)
    PyTuple_SET_ITEM(tuple.ptr(), index,
                     nb::int_(numbers[index]).release().ptr());
  return tuple;
}

nb::object TensorFunction::getRequest(size_t position, const int64_t *words,
                                      int32_t rank) const {
  Request &last = requests[position];
  if (last.arguments.is_valid() &&
      std::equal(words, words + rank, last.sizes.begin()))
    return last.arguments;
  // Another thread may run while this is made, and replace `last`.
  nb::object arguments = nb::make_tuple(
      tupleOf(words, rank), tupleOf(words + rank, rank), dtypes[position]);
  last = {{words, words + rank}, arguments};
  return arguments;
}

static runtime::View viewOf(const DLTensor &tensor) {
  return {runtime::offsetPointer(tensor.data, tensor.byte_offset),
          (tensor.dtype.bits + 7) / 8, tensor.ndim, tensor.shape,
          tensor.strides};
}

/// The items of a tuple or a list that has `count` of them.
static std::optional<PyObject **> findItems(PyObject *sequence, size_t count) {
  if ((!PyTuple_Check(sequence) && !PyList_Check(sequence)) ||
      size_t(PySequence_Fast_GET_SIZE(sequence)) != count)
    return std::nullopt;
  return PySequence_Fast_ITEMS(sequence);
}

/// Returns false unless `shape` plainly suits `type`.
static bool readShape(PyObject *shape, const disc_ral_type_t &type,
                      int64_t *sizes) {
  std::optional<PyObject **> items = findItems(shape, std::max(type.rank, 0));
  if (!items)
    return false;
  for (int32_t axis = 0; axis < type.rank; ++axis) {
    PyObject *size = (*items)[axis];
    sizes[axis] = type.shape[axis];
    if (size == Py_None)
      continue;
    int overflow = 0;
    sizes[axis] =
        PyLong_Check(size) ? PyLong_AsLongLongAndOverflow(size, &overflow) : -1;
    if (sizes[axis] < 0 || (type.shape[axis] != DISC_RAL_DYNAMIC &&
                            type.shape[axis] != sizes[axis]))
      return false;
  }
  return true;
}

class TensorFunction::Invocation {
public:
  explicit Invocation(const TensorFunction &function)
      : function(function), entry(function.entry), frame(entry),
        arguments(entry.inputs.size()) {}

  /// Returns false if the arguments need more than this class can do.
  bool bindInputs(PyObject *const *given, bool mayBeLazy);
  void bindOutputs(PyObject *const *given);
  nb::object run();

private:
  bool describe(PyObject *tensor, DLTensor &view) const;
  bool bindTensor(const Parameter &parameter, PyObject *tensor,
                  disc_ral_value_t &value, int64_t *words);
  bool bindInput(size_t position, int64_t *words, bool mayBeLazy);
  bool writesWhatWasCopied() const;
  bool readShapes(PyObject *returned);
  /// Has the library allocate a result of the sizes in `words`, and describes
  /// it as an output.
  void allocate(size_t position, int64_t *words);
  /// Copies the results that had no output.
  void takeResults(runtime::Execution &execution, Submission *submission);

  const TensorFunction &function;
  const Entry &entry;
  Frame frame;
  Scratch<PyObject *, 16> arguments;
  std::vector<nb::object> copies;
  /// The memory of the arguments that those stand for.
  std::vector<runtime::ByteRange> copied;
  int64_t *outputWords = nullptr;
  nb::object results;
  bool hasTensors = false, onDevice = false, staysOnHost = false;
};

bool TensorFunction::Invocation::describe(PyObject *tensor,
                                          DLTensor &view) const {
  if (function.api->dltensor_from_py_object_no_sync(tensor, &view) == 0)
    return view.ndim == 0 || view.strides;
  PyErr_Clear();
  return false;
}

bool TensorFunction::Invocation::bindTensor(const Parameter &parameter,
                                            PyObject *tensor,
                                            disc_ral_value_t &value,
                                            int64_t *words) {
  DLTensor view;
  if (!describe(tensor, view))
    return false;
  hasTensors = true;
  if (view.device.device_type == kDLCPU) {
    staysOnHost |= parameter.isWritten || (parameter.access & kernelAccess);
    return parameter.bind(view, DISC_RAL_MEMORY_HOST, value, words);
  }
  onDevice = true;
  return view.device.device_type == kDLCUDA && entry.module.getGpu() &&
         view.device.device_id == entry.module.getOrdinal() &&
         !(parameter.access & hostAccess) &&
         parameter.bind(view, DISC_RAL_MEMORY_DEVICE, value, words);
}

bool TensorFunction::Invocation::bindInput(size_t position, int64_t *words,
                                           bool mayBeLazy) {
  const Parameter &parameter = entry.inputs[position];
  disc_ral_value_t &value = frame.values[position];
  PyObject *&argument = arguments[position];
  if (parameter.type.element == DISC_RAL_UNUSED)
    return parameter.bind(argument, value, words);
  PyObject **types = PySequence_Fast_ITEMS(function.types.ptr());
  if (!std::count(types, types + PyTuple_GET_SIZE(function.types.ptr()),
                  reinterpret_cast<PyObject *>(Py_TYPE(argument)))) {
    staysOnHost |=
        parameter.type.rank == 0 && (parameter.access & kernelAccess);
    return parameter.bindNumber(argument, value, words);
  }
  if (bindTensor(parameter, argument, value, words) &&
      !(mayBeLazy && isLazyView(argument, parameter.type.element)))
    return true;
  DLTensor original;
  if (parameter.isWritten || parameter.type.rank == DISC_RAL_SCALAR ||
      !describe(argument, original))
    return false;
  if (runtime::View view = viewOf(original); !view.isEmpty())
    copied.push_back(view.range());
  argument =
      copies.emplace_back(function.makeDense(nb::handle(argument))).ptr();
  return bindTensor(parameter, argument, value, words);
}

bool TensorFunction::Invocation::writesWhatWasCopied() const {
  for (size_t position = 0; position < entry.inputs.size(); ++position) {
    const Parameter &input = entry.inputs[position];
    const disc_ral_value_t &value = frame.values[position];
    if (!input.isWritten || !value.sizes)
      continue;
    runtime::View view{static_cast<char *>(value.data), input.bytes, value.rank,
                       value.sizes, value.strides};
    for (runtime::ByteRange range : copied)
      if (!view.isEmpty() && range.overlaps(view.range()))
        return true;
  }
  return false;
}

bool TensorFunction::Invocation::bindInputs(PyObject *const *given,
                                            bool mayBeLazy) {
  int64_t *words = frame.words.data();
  for (size_t position = 0; position < entry.inputs.size(); ++position) {
    arguments[position] = given[position];
    if (!bindInput(position, words, mayBeLazy))
      return false;
    words += entry.inputs[position].countWords();
  }
  outputWords = words;
  onDevice |= !hasTensors && !staysOnHost && entry.module.getGpu();
  return !(onDevice && staysOnHost) &&
         (copied.empty() || !writesWhatWasCopied());
}

void TensorFunction::Invocation::allocate(size_t position, int64_t *words) {
  const disc_ral_type_t &type = entry.results[position].type;
  int32_t rank = std::max(type.rank, 0);
  // As PyTorch does, it counts an empty dimension as one.
  uint64_t stride = 1;
  for (int32_t axis = rank - 1; axis >= 0; --axis) {
    words[rank + axis] = stride;
    stride *= std::max<int64_t>(words[axis], 1);
  }
  bool isOnHost = !onDevice || type.rank == DISC_RAL_SCALAR;
  nb::object tensor = checked(PyObject_Call(
      (isOnHost ? function.emptyOnHost : function.emptyOnDevice).ptr(),
      function.getRequest(position, words, rank).ptr(), nullptr));
  DLTensor view;
  if (function.api->dltensor_from_py_object_no_sync(tensor.ptr(), &view) != 0)
    throw nb::python_error();
  frame.values[entry.inputs.size() + position] = {
      sizeof(disc_ral_value_t),
      type.element,
      type.rank,
      runtime::offsetPointer(view.data, view.byte_offset),
      words,
      words + rank,
      nullptr,
      isOnHost ? DISC_RAL_MEMORY_HOST : DISC_RAL_MEMORY_DEVICE};
  PyTuple_SET_ITEM(results.ptr(), position, tensor.release().ptr());
}

bool TensorFunction::Invocation::readShapes(PyObject *returned) {
  size_t count = entry.results.size();
  std::optional<PyObject **> items =
      count == 1 ? &returned : findItems(returned, count);
  if (!items)
    return false;
  PyObject **shapes = *items;
  int64_t *words = outputWords;
  for (const Parameter &result : entry.results) {
    if (!readShape(*shapes++, result.type, words))
      return false;
    words += result.countWords();
  }
  return true;
}

void TensorFunction::Invocation::bindOutputs(PyObject *const *given) {
  results = makeTuple(entry.results.size());
  bool isPredicted = !function.findShapes.is_none();
  if (isPredicted) {
    nb::object shapes = checked(PyObject_Vectorcall(
        function.findShapes.ptr(), given, entry.inputs.size(), nullptr));
    if (!readShapes(shapes.ptr()) &&
        !readShapes(function.checkShapes(shapes).ptr()))
      throw nb::value_error("result_shapes gave a size that is too large");
  }
  int64_t *words = outputWords;
  for (size_t position = 0; position < entry.results.size(); ++position) {
    const Parameter &result = entry.results[position];
    int32_t rank = std::max(result.type.rank, 0);
    if (!isPredicted)
      std::copy_n(result.type.shape, rank, words);
    result.bind(Py_None, frame.values[entry.inputs.size() + position], words);
    if (PyTuple_GET_ITEM(function.dtypes.ptr(), position) != Py_None &&
        !std::count(words, words + rank, unknownSize)) {
      allocate(position, words);
      frame.hasOutputs = true;
    }
    words += result.countWords();
  }
}

void TensorFunction::Invocation::takeResults(runtime::Execution &execution,
                                             Submission *submission) {
  int64_t *next = outputWords;
  for (size_t position = 0; position < entry.results.size(); ++position) {
    int64_t *words =
        std::exchange(next, next + entry.results[position].countWords());
    if (PyTuple_GET_ITEM(results.ptr(), position))
      continue;
    runtime::Result &result = *execution.getResult(position);
    const disc_ral_value_t &value = result.value;
    if (value.element == DISC_RAL_UNUSED || value.rank == DISC_RAL_SCALAR) {
      PyTuple_SET_ITEM(results.ptr(), position,
                       makeScalar(value.element, value.data).release().ptr());
      continue;
    }
    for (int32_t axis = 0; axis < value.rank; ++axis) {
      if (words[axis] != unknownSize && words[axis] != value.sizes[axis])
        function.checkResult(position, axis, words[axis], value.sizes[axis]);
      words[axis] = value.sizes[axis];
    }
    allocate(position, words);
    runtime::View from = result.view(), to = from;
    to.data =
        static_cast<char *>(frame.values[entry.inputs.size() + position].data);
    to.strides = words + value.rank;
    if (submission)
      submission->submit([&](runtime::Stream &stream) {
        stream.copy(to, from);
        if (result.block)
          stream.keepUntilDone(result.block);
      });
    else
      runtime::copyOnHost(to, from);
    result.block = {};
  }
}

nb::object TensorFunction::Invocation::run() {
  if (!onDevice) {
    if (entry.module.getGpu())
      followQueuedWork(entry.module);
    Lease worker(entry.module, nullptr);
    entry.run(worker.get(), frame, arguments.data());
    takeResults(runtime::Execution::from(worker.get()), nullptr);
    return std::move(results);
  }

  History history;
  {
    Submission submission(
        entry.module,
        getCurrentStream(*function.api, entry.module.getOrdinal()));
    entry.run(submission.getExecution(), frame, arguments.data(), &submission,
              /*enqueues=*/true);
    takeResults(runtime::Execution::from(submission.getExecution()),
                &submission);
    for (const Parameter &result : entry.results)
      if (result.type.rank == DISC_RAL_SCALAR && !submission.isCaptured())
        history = submission.getHistory();
  }
  history.wait();
  return std::move(results);
}

nb::object TensorFunction::call(PyObject *const *arguments, size_t count,
                                bool mayBeLazy) const {
  Invocation invocation(*this);
  if (count != entry.inputs.size() ||
      !invocation.bindInputs(arguments, mayBeLazy))
    return checked(PyObject_Vectorcall(adapt.ptr(), arguments, count, nullptr));
  invocation.bindOutputs(arguments);
  return invocation.run();
}

static PyObject *callFunction(PyObject *self, PyObject *const *arguments,
                              size_t flags, PyObject *keywords) {
  return returnToPython([&] {
    if (keywords && PyTuple_GET_SIZE(keywords) > 0)
      throw nb::type_error("this function takes no keyword arguments");
    return nb::inst_ptr<TensorFunction>(self)->call(
        arguments, PyVectorcall_NARGS(flags), /*mayBeLazy=*/true);
  });
}

void python::bindTensorFunction(nb::module_ &module) {
  nb::class_<TensorFunction>(module, "TensorFunction",
                             nb::type_slots(vectorcallSlots))
      .def(
          "__init__",
          [](nb::pointer_and_handle<TensorFunction> self, nb::handle entry,
             nb::handle library) {
            new (self.p) TensorFunction(entry, library);
            enableVectorcall(self.h, self.p->vectorcall = callFunction);
          },
          "entry"_a, "library"_a);
}
