//===- DLPack.cpp - Buffers from and to DLPack capsules -------------------===//
//
// nanobind's own ndarray can neither name a stream nor report the read-only
// flag, so only its structs are used.
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"

#include <nanobind/ndarray.h>

#include <memory>

using namespace disc_ral;
using namespace disc_ral::python;
using namespace disc_ral::runtime;
using namespace nb::literals;
using Code = nb::dlpack::dtype_code;

namespace {
/// DLManagedTensor.
struct Unversioned {
  static constexpr const char *name = "dltensor", *usedName = "used_dltensor";
  nb::dlpack::dltensor tensor;
  void *manager;
  void (*deleter)(Unversioned *);
};

/// DLManagedTensorVersioned.
struct Versioned {
  static constexpr const char *name = "dltensor_versioned",
                              *usedName = "used_dltensor_versioned";
  static constexpr uint64_t readOnlyFlag = 1, copiedFlag = 2;
  uint32_t majorVersion = 1, minorVersion = 0;
  void *manager;
  void (*deleter)(Versioned *);
  uint64_t flags;
  nb::dlpack::dltensor tensor;
};

/// The start of DLPackExchangeAPI.
struct ExchangeApi {
  uint32_t majorVersion, minorVersion;
  void *previous, *allocate;
  int (*fromObject)(void *object, Versioned **managed);
};
} // namespace

static nb::dlpack::dtype toDLPack(int32_t element) {
  Code code = Code::Float;
  if (element == DISC_RAL_I1)
    code = Code::Bool;
  else if (element <= DISC_RAL_I64)
    code = Code::Int;
  else if (element <= DISC_RAL_UI64)
    code = Code::UInt;
  else if (element == DISC_RAL_BF16)
    code = Code::Bfloat;
  return {uint8_t(code), uint8_t(8 * disc_ral_element_bytes(element)), 1};
}

static int32_t findElement(nb::dlpack::dtype dtype) {
  for (int32_t element = DISC_RAL_I1; element <= DISC_RAL_F64; ++element)
    if (toDLPack(element) == dtype)
      return element;
  throw nb::type_error(
      concat("its element type (DLPack code ", dtype.code, ", ", dtype.bits,
             " bits, ", countOf(dtype.lanes, "lane"), ") is not supported")
          .c_str());
}

static int32_t findMemory(int32_t deviceType) {
  switch (deviceType) {
  case nb::device::cpu::value:
  case nb::device::cuda_host::value:
    return DISC_RAL_MEMORY_HOST;
  case nb::device::cuda::value:
    return DISC_RAL_MEMORY_DEVICE;
  case nb::device::cuda_managed::value:
    return DISC_RAL_MEMORY_MANAGED;
  default:
    throw nb::value_error(concat("its device (DLPack type ", deviceType,
                                 ") is neither the CPU nor CUDA")
                              .c_str());
  }
}

template <typename Managed>
static Managed *peek(PyObject *capsule) {
  return PyCapsule_IsValid(capsule, Managed::name)
             ? static_cast<Managed *>(
                   PyCapsule_GetPointer(capsule, Managed::name))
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
static Buffer describe(const nb::dlpack::dltensor &tensor, bool readOnly) {
  if (tensor.ndim < 0 || (tensor.ndim > 0 && !tensor.shape))
    throw nb::value_error("its DLPack capsule has no shape");
  Buffer buffer;
  buffer.data = offsetPointer(tensor.data, tensor.byte_offset);
  buffer.element = findElement(tensor.dtype);
  buffer.memory = findMemory(tensor.device.device_type);
  buffer.ordinal = tensor.device.device_id;
  buffer.readOnly = readOnly;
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
  return describe(managed.tensor, /*readOnly=*/false);
}

static Buffer describe(const Versioned &managed) {
  if (managed.majorVersion != 1)
    throw nb::value_error(
        concat("it has DLPack version ", managed.majorVersion, " instead of 1")
            .c_str());
  // A write to the producer's copy would be lost.
  return describe(managed.tensor, managed.flags & (Versioned::readOnlyFlag |
                                                   Versioned::copiedFlag));
}

template <typename Managed>
static Buffer consume(nb::handle capsule, Managed &managed) {
  Buffer buffer = describe(managed);
  buffer.owner = adopt(managed);
  PyCapsule_SetName(capsule.ptr(), Managed::usedName);
  return buffer;
}

static Buffer importCapsule(nb::handle capsule) {
  if (auto *managed = peek<Versioned>(capsule.ptr()))
    return consume(capsule, *managed);
  if (auto *managed = peek<Unversioned>(capsule.ptr()))
    return consume(capsule, *managed);
  throw nb::type_error("its __dlpack__ gave no unused DLPack capsule");
}

/// PyTorch's `__dlpack__` minds these, and its C function does not.
static bool hasHiddenState(nb::handle array) {
  static PyObject *requiresGrad = PyUnicode_InternFromString("requires_grad");
  static PyObject *isNegated = PyUnicode_InternFromString("is_neg");
  return !array.attr(requiresGrad).is(Py_False) ||
         !array.attr(isNegated)().is(Py_False);
}

nb::object python::importQuickly(nb::handle array) {
  static PyObject *key =
      PyUnicode_InternFromString("__dlpack_c_exchange_api__");
  // Not inherited, since a subclass may stand for other data than it holds.
  PyObject *members = Py_TYPE(array.ptr())->tp_dict;
  PyObject *capsule = members ? PyDict_GetItem(members, key) : nullptr;
  if (!capsule || !PyCapsule_IsValid(capsule, "dlpack_exchange_api"))
    return {};
  const auto *api = static_cast<const ExchangeApi *>(
      PyCapsule_GetPointer(capsule, "dlpack_exchange_api"));
  try {
    Versioned *managed = nullptr;
    if (api->majorVersion != 1 || hasHiddenState(array))
      return {};
    if (api->fromObject(array.ptr(), &managed) != 0)
      throw nb::python_error();
    nb::object owner = adopt(*managed);
    Buffer buffer = describe(*managed);
    buffer.owner = std::move(owner);
    if (buffer.memory != DISC_RAL_MEMORY_HOST)
      return {};
    return nb::cast(std::move(buffer));
  } catch (const std::exception &) {
    // The careful way will say what is wrong.
    return {};
  }
}

/// The tensor's shape and strides are those of `holder`, which it keeps alive.
template <typename Managed>
static nb::object produce(nb::handle holder, Managed filled) {
  Buffer &buffer = nb::cast<Buffer &>(holder);
  auto managed = std::make_unique<Managed>(filled);
  bool onHost = buffer.memory == DISC_RAL_MEMORY_HOST;
  if (!onHost)
    markAsLent(buffer);
  // Managed memory is device memory too, which more consumers know.
  managed->tensor = {buffer.data,
                     {onHost ? nb::device::cpu::value : nb::device::cuda::value,
                      onHost ? 0 : buffer.ordinal},
                     int32_t(buffer.shape.size()),
                     toDLPack(buffer.element),
                     buffer.shape.data(),
                     buffer.strides.data(),
                     0};
  managed->manager = holder.ptr();
  // A consumer may call it on any thread, and after Python has ended.
  managed->deleter = [](Managed *self) {
    if (nb::is_alive() && Py_IsInitialized()) {
      PyGILState_STATE state = PyGILState_Ensure();
      Py_DECREF(static_cast<PyObject *>(self->manager));
      PyGILState_Release(state);
    }
    delete self;
  };
  PyObject *capsule =
      PyCapsule_New(managed.get(), Managed::name, [](PyObject *self) {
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
  if (versioned) {
    Versioned managed{};
    managed.flags = (readOnly ? Versioned::readOnlyFlag : 0) |
                    (copied ? Versioned::copiedFlag : 0);
    return produce(holder, managed);
  }
  if (readOnly)
    throw nb::buffer_error("a read-only array needs DLPack 1.0 or later");
  return produce(holder, Unversioned{});
}

void python::bindDLPack(nb::module_ &module) {
  module.def("import_capsule", importCapsule, "capsule"_a);
  module.def("export_capsule", exportCapsule, "buffer"_a, "versioned"_a,
             "copied"_a);
}
