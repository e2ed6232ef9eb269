//===- DLPack.cpp - Buffers from and to DLPack capsules -------------------===//
//
// nanobind's own ndarray can neither name a stream nor report the read-only
// flag, so it is not used.
//
//===----------------------------------------------------------------------===//

#include "DLPack.h"
#include "Arrays.h"
#include "Core/ValueType.h"

#include <memory>

using namespace disc_ral;
using namespace disc_ral::python;
using namespace disc_ral::runtime;
using namespace nb::literals;

static_assert(DLPACK_MAJOR_VERSION == 1 && DLPACK_MINOR_VERSION >= 3,
              "this dlpack.h is too old; pip install 'apache-tvm-ffi>=0.1.16' "
              "brings a later one");

using Unversioned = DLManagedTensor;
using Versioned = DLManagedTensorVersioned;

/// Of a capsule, before and after a consumer has taken its tensor.
template <typename Managed>
static constexpr const char *freshName =
    std::is_same_v<Managed, Versioned> ? "dltensor_versioned" : "dltensor";
template <typename Managed>
static constexpr const char *usedName =
    std::is_same_v<Managed, Versioned> ? "used_dltensor_versioned"
                                       : "used_dltensor";

// Both list the 8-bit floats in alphabetical order.
static_assert(kDLFloat8_e8m0fnu - kDLFloat8_e3m4 ==
              DISC_RAL_F8E8M0FNU - DISC_RAL_F8E3M4);

DLDataType python::toDLPack(int32_t element) {
  DLDataTypeCode code = kDLFloat;
  if (element == DISC_RAL_I1)
    code = kDLBool;
  else if (element <= DISC_RAL_I64)
    code = kDLInt;
  else if (element <= DISC_RAL_UI64)
    code = kDLUInt;
  else if (element == DISC_RAL_BF16)
    code = kDLBfloat;
  else if (isFloat8(element))
    code = DLDataTypeCode(kDLFloat8_e3m4 + (element - DISC_RAL_F8E3M4));
  else if (isComplex(element))
    code = kDLComplex;
  else if (element == DISC_RAL_PVOID)
    code = kDLOpaqueHandle;
  return {uint8_t(code), uint8_t(8 * disc_ral_element_bytes(element)), 1};
}

static int32_t findElement(DLDataType dtype) {
  for (int32_t element : allElements)
    if (DLDataType own = toDLPack(element);
        own.code == dtype.code && own.bits == dtype.bits &&
        own.lanes == dtype.lanes && element != DISC_RAL_PVOID)
      return element;
  throw nb::type_error(
      concat("its element type (DLPack code ", dtype.code, ", ", dtype.bits,
             " bits, ", countOf(dtype.lanes, "lane"), ") is not supported")
          .c_str());
}

static int32_t findMemory(int32_t deviceType) {
  switch (deviceType) {
  case kDLCPU:
  case kDLCUDAHost:
    return DISC_RAL_MEMORY_HOST;
  case kDLCUDA:
    return DISC_RAL_MEMORY_DEVICE;
  case kDLCUDAManaged:
    return DISC_RAL_MEMORY_MANAGED;
  default:
    throw nb::value_error(concat("its device (DLPack type ", deviceType,
                                 ") is neither the CPU nor CUDA")
                              .c_str());
  }
}

template <typename Managed>
static Managed *peek(PyObject *capsule) {
  return PyCapsule_IsValid(capsule, freshName<Managed>)
             ? static_cast<Managed *>(
                   PyCapsule_GetPointer(capsule, freshName<Managed>))
             : nullptr;
}

template <typename Managed>
static nb::object adopt(Managed &managed) {
  return nb::capsule(&managed, [](void *held) noexcept {
    if (auto *self = static_cast<Managed *>(held); self->deleter)
      self->deleter(self);
  });
}

/// Returns a buffer that has no owner yet.
static Buffer describe(const DLTensor &tensor, bool readOnly) {
  if (tensor.ndim < 0 || (tensor.ndim > 0 && !tensor.shape))
    throw nb::value_error("its DLPack capsule has no shape");
  Buffer buffer;
  buffer.data = offsetPointer(tensor.data, tensor.byte_offset);
  buffer.element = findElement(tensor.dtype);
  buffer.memory = findMemory(tensor.device.device_type);
  buffer.ordinal = tensor.device.device_id;
  buffer.readOnly = readOnly;
  buffer.history = makeHistory(buffer.memory);
  buffer.shape.assign(tensor.shape, tensor.shape + tensor.ndim);
  buffer.strides.resize(tensor.ndim);
  if (tensor.strides)
    std::copy_n(tensor.strides, tensor.ndim, buffer.strides.begin());
  else
    computeDenseStrides(tensor.ndim, tensor.shape, buffer.strides.data());
  if (View view = buffer.view();
      !view.isRepresentable() || (!tensor.data && !view.isEmpty()))
    throw nb::value_error("its DLPack capsule describes no memory");
  return buffer;
}

static Buffer describe(const Unversioned &managed) {
  return describe(managed.dl_tensor, /*readOnly=*/false);
}

static Buffer describe(const Versioned &managed) {
  if (managed.version.major != DLPACK_MAJOR_VERSION)
    throw nb::value_error(
        concat("it has DLPack version ", managed.version.major, " instead of 1")
            .c_str());
  // A write to the producer's copy would be lost.
  return describe(managed.dl_tensor,
                  managed.flags & (DLPACK_FLAG_BITMASK_READ_ONLY |
                                   DLPACK_FLAG_BITMASK_IS_COPIED));
}

template <typename Managed>
static Buffer consume(nb::handle capsule, Managed &managed) {
  Buffer buffer = describe(managed);
  buffer.owner = adopt(managed);
  PyCapsule_SetName(capsule.ptr(), usedName<Managed>);
  return buffer;
}

static Buffer importCapsule(nb::handle capsule) {
  if (auto *managed = peek<Versioned>(capsule.ptr()))
    return consume(capsule, *managed);
  if (auto *managed = peek<Unversioned>(capsule.ptr()))
    return consume(capsule, *managed);
  throw nb::type_error("its __dlpack__ gave no unused DLPack capsule");
}

const DLPackExchangeAPI *python::findExchangeApi(PyTypeObject *type) {
  static PyObject *key =
      PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  PyObject *capsule =
      type->tp_dict ? PyDict_GetItem(type->tp_dict, key) : nullptr;
  if (!capsule || !PyCapsule_IsValid(capsule, "dlpack_exchange_api"))
    return nullptr;
  const auto *api = static_cast<const DLPackExchangeAPI *>(
      PyCapsule_GetPointer(capsule, "dlpack_exchange_api"));
  return api->header.version.major == DLPACK_MAJOR_VERSION ? api : nullptr;
}

void *python::getCurrentStream(const DLPackExchangeAPI &api, int32_t ordinal) {
  void *stream = nullptr;
  if (api.current_work_stream(kDLCUDA, ordinal, &stream) != 0)
    throw nb::python_error();
  return stream ? stream : defaultStream;
}

bool python::isLazyView(nb::handle tensor, int32_t element) {
  static PyObject *isNegated = PyUnicode_InternFromString("is_neg");
  return !tensor.attr(isNegated)().is(Py_False) ||
         (isComplex(element) && !tensor.attr("is_conj")().is(Py_False));
}

nb::object python::importQuickly(nb::handle array) {
  static PyObject *requiresGrad = PyUnicode_InternFromString("requires_grad");
  const DLPackExchangeAPI *api = findExchangeApi(Py_TYPE(array.ptr()));
  if (!api)
    return {};
  try {
    Versioned *managed = nullptr;
    // PyTorch's `__dlpack__` minds this, and its C function does not.
    if (!array.attr(requiresGrad).is(Py_False))
      return {};
    if (api->managed_tensor_from_py_object_no_sync(array.ptr(), &managed) != 0)
      throw nb::python_error();
    nb::object owner = adopt(*managed);
    Buffer buffer = describe(*managed);
    buffer.owner = std::move(owner);
    if (buffer.memory != DISC_RAL_MEMORY_HOST ||
        isLazyView(array, buffer.element))
      return {};
    return nb::cast(std::move(buffer));
  } catch (const std::exception &) {
    // The careful way will say what is wrong.
    return {};
  }
}

/// The tensor's shape and strides are those of `holder`, which it keeps alive.
template <typename Managed>
static nb::object produce(nb::handle holder, uint64_t flags = 0) {
  Buffer &buffer = nb::cast<Buffer &>(holder);
  auto managed = std::make_unique<Managed>();
  if constexpr (std::is_same_v<Managed, Versioned>) {
    // Only the 8-bit floats need a later minor version than 0.
    managed->version = {DLPACK_MAJOR_VERSION,
                        isFloat8(buffer.element) ? 1U : 0U};
    managed->flags = flags;
  }
  bool onHost = buffer.memory == DISC_RAL_MEMORY_HOST;
  if (!onHost)
    markAsLent(buffer);
  // Managed memory is device memory too, which more consumers know.
  managed->dl_tensor = {
      buffer.data,
      {onHost ? kDLCPU : kDLCUDA, onHost ? 0 : buffer.ordinal},
      int32_t(buffer.shape.size()),
      toDLPack(buffer.element),
      buffer.shape.data(),
      buffer.strides.data(),
      0};
  managed->manager_ctx = holder.ptr();
  // A consumer may call it on any thread, and after Python has ended.
  managed->deleter = [](Managed *self) {
    if (nb::is_alive() && Py_IsInitialized()) {
      PyGILState_STATE state = PyGILState_Ensure();
      Py_DECREF(static_cast<PyObject *>(self->manager_ctx));
      PyGILState_Release(state);
    }
    delete self;
  };
  PyObject *capsule =
      PyCapsule_New(managed.get(), freshName<Managed>, [](PyObject *self) {
        if (auto *unused = peek<Managed>(self))
          unused->deleter(unused);
      });
  if (!capsule)
    throw nb::python_error();
  holder.inc_ref();
  (void)managed.release(); // NOLINT(bugprone-unused-return-value)
  return nb::steal(capsule);
}

static nb::object exportCapsule(nb::handle holder, bool versioned,
                                bool copied) {
  bool readOnly = nb::cast<Buffer &>(holder).readOnly;
  if (versioned)
    return produce<Versioned>(holder,
                              (readOnly ? DLPACK_FLAG_BITMASK_READ_ONLY : 0) |
                                  (copied ? DLPACK_FLAG_BITMASK_IS_COPIED : 0));
  if (readOnly)
    throw nb::buffer_error("a read-only array needs DLPack 1.0 or later");
  return produce<Unversioned>(holder);
}

/// Zero if that class of arrays does not tell.
static uintptr_t findCurrentStream(const nb::type_object &kind,
                                   int32_t ordinal) {
  for (nb::handle type : kind.attr("__mro__"))
    if (const DLPackExchangeAPI *api =
            findExchangeApi(reinterpret_cast<PyTypeObject *>(type.ptr())))
      return reinterpret_cast<uintptr_t>(getCurrentStream(*api, ordinal));
  return 0;
}

void python::bindDLPack(nb::module_ &module) {
  module.def("current_stream", findCurrentStream, "kind"_a, "ordinal"_a);
  module.def("import_capsule", importCapsule, "capsule"_a);
  module.def("export_capsule", exportCapsule, "buffer"_a, "versioned"_a,
             "copied"_a);
}
