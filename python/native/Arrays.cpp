//===- Arrays.cpp - Arrays, as Python and the runtime see them ------------===//

#define DISC_RAL_IMPORTS_NUMPY
#include "Arrays.h"
#include "Core/ValueType.h"
#include "Host/Values/SmallFloat.h"
#include "Submission.h"

#include <nanobind/stl/complex.h>
#include <nanobind/stl/vector.h>

#include <cstring>

using namespace disc_ral;
using namespace disc_ral::python;
using namespace disc_ral::runtime;
using namespace nb::literals;

static nb::object getFromTypes(const char *name) {
  return nb::module_::import_("disc_ral._types").attr(name);
}

std::shared_ptr<History> python::makeHistory(int32_t memory) {
  return memory == DISC_RAL_MEMORY_HOST ? nullptr : std::make_shared<History>();
}

PyArray_Descr *python::dtypeOf(int32_t element) {
  // Filled on demand, since the types of ml_dtypes cost an import.
  static PyArray_Descr *known[allElements.back() + 1];
  if (elementBytes(element) == 0)
    throw nb::type_error("unknown element type");
  if (!known[element])
    known[element] = reinterpret_cast<PyArray_Descr *>(
        getFromTypes("dtype_of")(element).release().ptr());
  return known[element];
}

nb::object python::makeArray(const View &view, int32_t element, bool readOnly,
                             nb::object owner) {
  constexpr int maxRank = 64;
  if (view.rank > maxRank)
    throw nb::value_error("NumPy cannot hold an array of so many dimensions");
  npy_intp sizes[maxRank], strides[maxRank];
  for (int64_t axis = 0; axis < view.rank; ++axis) {
    sizes[axis] = view.sizes[axis];
    strides[axis] = view.strides[axis] * view.elementBytes;
  }
  // NumPy's own class cannot export the types of ml_dtypes through DLPack.
  nb::object subclass;
  if (element == DISC_RAL_BF16 || isFloat8(element))
    subclass = getFromTypes("SmallFloatArray");
  // Given no address, NumPy would allocate.
  alignas(8) static char nothing[8];
  PyArray_Descr *dtype = dtypeOf(element);
  Py_INCREF(dtype);
  nb::object array = nb::steal(PyArray_NewFromDescr(
      subclass.is_valid() ? reinterpret_cast<PyTypeObject *>(subclass.ptr())
                          : &PyArray_Type,
      dtype, view.rank, sizes, strides, view.data ? view.data : nothing,
      readOnly ? 0 : NPY_ARRAY_WRITEABLE, nullptr));
  if (!array.is_valid() ||
      PyArray_SetBaseObject(reinterpret_cast<PyArrayObject *>(array.ptr()),
                            owner.release().ptr()) != 0)
    throw nb::python_error();
  return array;
}

nb::object python::makeArrayIn(int32_t memory, int32_t ordinal,
                               const View &view, int32_t element, bool readOnly,
                               nb::object owner) {
  if (memory == DISC_RAL_MEMORY_HOST)
    return makeArray(view, element, readOnly, std::move(owner));
  return nb::cast(Buffer{view.data,
                         element,
                         {view.sizes, view.sizes + view.rank},
                         {view.strides, view.strides + view.rank},
                         memory,
                         ordinal,
                         readOnly,
                         std::move(owner),
                         makeHistory(memory)});
}

template <typename T>
static T read(const void *data) {
  T value;
  std::memcpy(static_cast<void *>(&value), data, sizeof(value));
  return value;
}

nb::object python::makeScalar(int32_t element, const void *data) {
  switch (element) {
  case DISC_RAL_I1:
    return nb::bool_(read<uint8_t>(data) & 1);
  case DISC_RAL_I8:
    return nb::int_(int64_t(read<int8_t>(data)));
  case DISC_RAL_I16:
    return nb::int_(read<int16_t>(data));
  case DISC_RAL_I32:
    return nb::int_(read<int32_t>(data));
  case DISC_RAL_I64:
    return nb::int_(read<int64_t>(data));
  case DISC_RAL_UI8:
    return nb::int_(uint64_t(read<uint8_t>(data)));
  case DISC_RAL_UI16:
    return nb::int_(read<uint16_t>(data));
  case DISC_RAL_UI32:
    return nb::int_(read<uint32_t>(data));
  case DISC_RAL_UI64:
    return nb::int_(read<uint64_t>(data));
  case DISC_RAL_F32:
    return nb::float_(double(read<float>(data)));
  case DISC_RAL_F64:
    return nb::float_(read<double>(data));
  case DISC_RAL_CF32:
    return nb::cast(read<std::complex<float>>(data));
  case DISC_RAL_CF64:
    return nb::cast(read<std::complex<double>>(data));
  case DISC_RAL_PVOID:
    return nb::int_(read<uintptr_t>(data));
  default:
    if (const auto *format = host::SmallFloat::find(element))
      return nb::float_(format->load(data));
    return nb::none();
  }
}

static constexpr char ownerName[] = "disc_ral.block";

nb::object python::makeOwner(Ref<Block> block) {
  nb::capsule owner(block.get(), ownerName, [](void *held) noexcept {
    static_cast<Block *>(held)->release();
  });
  block.leak();
  return std::move(owner);
}

void python::markAsLent(const Buffer &buffer) {
  const Buffer *view = &buffer;
  while (nb::isinstance<Buffer>(view->owner))
    view = &nb::cast<const Buffer &>(view->owner);
  if (PyObject *owner = view->owner.ptr(); PyCapsule_IsValid(owner, ownerName))
    static_cast<Block *>(PyCapsule_GetPointer(owner, ownerName))->isLent = true;
}

void python::bindArrays(nb::module_ &module) {
  if (_import_array() < 0)
    throw nb::python_error();

  nb::dict elements;
#define DISC_RAL_ADD(name, value, spelling, bytes) elements[spelling] = (value);
  DISC_RAL_ELEMENT_TYPES(DISC_RAL_ADD)
#undef DISC_RAL_ADD
  module.attr("ELEMENTS") = elements;
  module.attr("HOST") = int(DISC_RAL_MEMORY_HOST);
  module.attr("DEVICE") = int(DISC_RAL_MEMORY_DEVICE);
  module.attr("MANAGED") = int(DISC_RAL_MEMORY_MANAGED);

  nb::class_<Buffer>(module, "Buffer")
      .def(
          "__init__",
          [](Buffer *self, uintptr_t address, int32_t element,
             std::vector<int64_t> shape, std::vector<int64_t> strides,
             int32_t memory, int32_t ordinal, bool readOnly, nb::object owner) {
            if (shape.size() != strides.size())
              throw nb::value_error("the shape and the strides differ in rank");
            std::shared_ptr<History> history =
                nb::isinstance<Buffer>(owner)
                    ? nb::cast<Buffer &>(owner).history
                    : makeHistory(memory);
            new (self) Buffer{reinterpret_cast<char *>(address),
                              element,
                              std::move(shape),
                              std::move(strides),
                              memory,
                              ordinal,
                              readOnly,
                              std::move(owner),
                              std::move(history)};
          },
          "address"_a, "element"_a, "shape"_a, "strides"_a, "memory"_a,
          "ordinal"_a, "read_only"_a, "owner"_a)
      .def_prop_ro("address",
                   [](const Buffer &self) {
                     return reinterpret_cast<uintptr_t>(self.data);
                   })
      .def_ro("element", &Buffer::element)
      .def_ro("shape", &Buffer::shape)
      .def_ro("strides", &Buffer::strides)
      .def_ro("memory", &Buffer::memory)
      .def_ro("ordinal", &Buffer::ordinal)
      .def_rw("read_only", &Buffer::readOnly)
      .def("wait",
           [](const Buffer &self) {
             if (self.history)
               self.history->wait();
           })
      .def(
          "precede",
          [](const Buffer &self, uintptr_t stream) {
            if (self.history)
              self.history->precede(reinterpret_cast<void *>(stream));
          },
          "stream"_a)
      .def("on_host", [](const Buffer &self) {
        return makeArray(self.view(), self.element, self.readOnly, self.owner);
      });
}
