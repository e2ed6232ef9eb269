//===- TensorFunction.cpp - An entry on a library's own tensors -----------===//

#include "TensorFunction.h"
#include "Core/Execution.h"

using namespace disc_ral;
using namespace disc_ral::python;
using namespace nb::literals;

TensorFunction::TensorFunction(nb::handle entry, nb::handle library)
    : holder(nb::borrow(entry)), entry(nb::cast<const Entry &>(entry)),
      types(library.attr("types")), dtypes(library.attr("dtypes")),
      api(findExchangeApi(reinterpret_cast<PyTypeObject *>(types[0].ptr()))),
      emptyOnHost(library.attr("empty_on_host")),
      emptyOnDevice(library.attr("empty_on_device")),
      makeDense(library.attr("make_dense")),
      findShapes(library.attr("find_shapes")), adapt(library.attr("adapt")) {
  if (!api || !api->dltensor_from_py_object_no_sync)
    throw nb::type_error("the tensors lack DLPack's C exchange API");
  for (const Parameter &input : this->entry.inputs)
    writesInputs |= input.isWritten && input.type.rank != DISC_RAL_SCALAR;
}

static nb::object tupleOf(const int64_t *numbers, int32_t count) {
  nb::object tuple = makeTuple(count);
  for (int32_t index = 0; index < count; ++index)
    PyTuple_SET_ITEM(tuple.ptr(), index,
                     nb::int_(numbers[index]).release().ptr());
  return tuple;
}

class TensorFunction::Invocation {
public:
  explicit Invocation(const TensorFunction &function)
      : function(function), entry(function.entry), frame(entry),
        arguments(entry.inputs.size()) {}

  /// Returns false if the arguments need more than this class can do.
  bool bindInputs(PyObject *const *given, bool mayBeLazy);
  nb::object run();

private:
  bool bindTensor(const Parameter &parameter, PyObject *tensor,
                  disc_ral_value_t &value, int64_t *words) const;
  bool bindInput(size_t position, int64_t *words, bool mayBeLazy);
  /// Has the library allocate a result, and describes it as an output.
  nb::object allocate(size_t position, const int64_t *sizes, int64_t *words);

  const TensorFunction &function;
  const Entry &entry;
  Frame frame;
  Scratch<PyObject *, 16> arguments;
  std::vector<nb::object> copies;
  int64_t *outputWords = nullptr;
  bool onDevice = false;
};

bool TensorFunction::Invocation::bindTensor(const Parameter &parameter,
                                            PyObject *tensor,
                                            disc_ral_value_t &value,
                                            int64_t *words) const {
  DLTensor view;
  if (function.api->dltensor_from_py_object_no_sync(tensor, &view) != 0) {
    PyErr_Clear();
    return false;
  }
  return view.device.device_type == kDLCPU &&
         parameter.bind(view, DISC_RAL_MEMORY_HOST, value, words);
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
                  reinterpret_cast<PyObject *>(Py_TYPE(argument))))
    return parameter.bindNumber(argument, value, words);
  if (bindTensor(parameter, argument, value, words) &&
      !(mayBeLazy && isLazyView(argument, parameter.type.element)))
    return true;
  // A copy would not see the writes to an argument that it overlaps.
  if (function.writesInputs)
    return false;
  argument =
      copies.emplace_back(function.makeDense(nb::handle(argument))).ptr();
  return bindTensor(parameter, argument, value, words);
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
  return true;
}

nb::object TensorFunction::Invocation::allocate(size_t position,
                                                const int64_t *sizes,
                                                int64_t *words) {
  int32_t rank = entry.results[position].type.rank;
  std::copy_n(sizes, rank, words);
  // As PyTorch does, it counts an empty dimension as one.
  uint64_t stride = 1;
  for (int32_t axis = rank - 1; axis >= 0; --axis) {
    words[rank + axis] = stride;
    stride *= std::max<int64_t>(words[axis], 1);
  }
  nb::object tensor =
      (onDevice ? function.emptyOnDevice : function.emptyOnHost)(
          tupleOf(words, rank), tupleOf(words + rank, rank),
          function.dtypes[position]);
  DLTensor view;
  if (function.api->dltensor_from_py_object_no_sync(tensor.ptr(), &view) != 0)
    throw nb::python_error();
  frame.values[entry.inputs.size() + position] = {
      sizeof(disc_ral_value_t),
      entry.results[position].type.element,
      rank,
      runtime::offsetPointer(view.data, view.byte_offset),
      words,
      words + rank,
      nullptr,
      onDevice ? DISC_RAL_MEMORY_DEVICE : DISC_RAL_MEMORY_HOST};
  return tensor;
}

nb::object TensorFunction::Invocation::run() {
  Lease worker(entry.module, nullptr);
  entry.run(worker.get(), frame, arguments.data(), /*enqueues=*/false);
  nb::object results = makeTuple(entry.results.size());
  int64_t *words = outputWords;
  for (size_t position = 0; position < entry.results.size(); ++position) {
    runtime::Result &result =
        *runtime::Execution::from(worker.get()).getResult(position);
    nb::object object;
    if (result.value.element == DISC_RAL_UNUSED ||
        result.value.rank == DISC_RAL_SCALAR) {
      object = makeScalar(result.value.element, result.value.data);
    } else {
      object = allocate(position, result.value.sizes, words);
      runtime::View to = result.view();
      const disc_ral_value_t &output =
          frame.values[entry.inputs.size() + position];
      to.data = static_cast<char *>(output.data);
      to.strides = output.strides;
      runtime::copyOnHost(to, result.view());
      result.block = {};
    }
    PyTuple_SET_ITEM(results.ptr(), position, object.release().ptr());
    words += entry.results[position].countWords();
  }
  return results;
}

nb::object TensorFunction::call(PyObject *const *arguments, size_t count,
                                bool mayBeLazy) const {
  Invocation invocation(*this);
  if (count == entry.inputs.size() &&
      invocation.bindInputs(arguments, mayBeLazy))
    return invocation.run();
  return checked(PyObject_Vectorcall(adapt.ptr(), arguments, count, nullptr));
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
