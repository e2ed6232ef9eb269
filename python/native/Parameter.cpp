//===- Parameter.cpp - Binds an argument that fits as it is ---------------===//

#include "Parameter.h"

#include <numpy/arrayscalars.h>

#include <cmath>
#include <cstring>

using namespace disc_ral::python;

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

template <typename T>
static bool storeFloat(PyObject *number, int64_t *word) {
  double value = NAN;
  if (PyFloat_Check(number)) {
    value = PyFloat_AS_DOUBLE(number);
  } else if (PyArray_IsScalar(number, Float)) {
    value = PyArrayScalar_VAL(number, Float);
  } else if (PyLong_CheckExact(number)) {
    int overflow = 0;
    if (long whole = PyLong_AsLongAndOverflow(number, &overflow); !overflow)
      value = double(whole);
  }
  return std::isfinite(T(value)) && store(T(value), word);
}

bool Parameter::bindNumber(PyObject *number, disc_ral_value_t &value,
                           int64_t *word) const {
  if (type.rank > 0 || (type.rank == 0 && isWritten))
    return false;
  value = makeValue();
  value.data = word;
  switch (type.element) {
  case DISC_RAL_I1:
    return PyBool_Check(number) && store(number == Py_True, word);
  case DISC_RAL_I32:
    return storeInteger<int32_t>(number, word);
  case DISC_RAL_I64:
    return storeInteger<int64_t>(number, word);
  case DISC_RAL_F32:
    return storeFloat<float>(number, word);
  case DISC_RAL_F64:
    return storeFloat<double>(number, word);
  default:
    return false;
  }
}

/// The bits of all the bytes of an array.
static uint8_t joinBytes(const uint8_t *data, int32_t rank,
                         const int64_t *sizes, const int64_t *strides) {
  if (rank == 0)
    return *data;
  int64_t size = strides[0] ? sizes[0] : 1;
  uint8_t bits = 0;
  if (rank == 1 && strides[0] == 1)
    for (int64_t index = 0; index < size; ++index)
      bits |= data[index];
  else
    for (int64_t index = 0; index < size; ++index)
      bits |= joinBytes(data + index * strides[0], rank - 1, sizes + 1,
                        strides + 1);
  return bits;
}

/// NumPy takes any byte but zero as true, and compiled code reads only one bit.
static bool hasOddBooleans(const disc_ral_value_t &value) {
  if (value.element != DISC_RAL_I1 || value.memory != DISC_RAL_MEMORY_HOST ||
      std::count(value.sizes, value.sizes + value.rank, 0))
    return false;
  return joinBytes(static_cast<const uint8_t *>(value.data), value.rank,
                   value.sizes, value.strides) > 1;
}

bool Parameter::fits(const disc_ral_value_t &value) const {
  const int64_t *sizes = value.sizes, *strides = value.strides;
  bool matches =
      (reinterpret_cast<uintptr_t>(value.data) & (alignment - 1)) == 0;
  uint64_t dense = 1;
  for (int32_t axis = type.rank - 1; axis >= 0; --axis) {
    if (type.shape[axis] != DISC_RAL_DYNAMIC && type.shape[axis] != sizes[axis])
      return false;
    int64_t wanted = type.flags & DISC_RAL_TYPE_CONTIGUOUS
                         ? int64_t(dense)
                         : type.shape[type.rank + axis];
    matches &= wanted == strides[axis] || wanted == DISC_RAL_DYNAMIC ||
               sizes[axis] == 1 || isOutput;
    dense *= sizes[axis];
  }
  return dense == 0 || (matches && (isOutput || !hasOddBooleans(value)));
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
  return fits(value);
}

bool Parameter::bind(const DLTensor &tensor, int32_t memory,
                     disc_ral_value_t &value, int64_t *words) const {
  int32_t rank = type.rank;
  // MLIR's integers are signless, so they take unsigned data too.
  bool hasOurCode = tensor.dtype.code == dtype.code ||
                    (tensor.dtype.code == kDLUInt && dtype.code == kDLInt &&
                     type.text && !std::strstr(type.text, "si"));
  if (tensor.ndim != rank || !hasOurCode || tensor.dtype.bits != dtype.bits ||
      tensor.dtype.lanes != 1)
    return false;
  value = makeValue();
  value.data = runtime::offsetPointer(tensor.data, tensor.byte_offset);
  value.memory = memory;
  value.sizes = words;
  value.strides = words + rank;
  std::copy_n(tensor.shape, rank, words);
  std::copy_n(tensor.strides, rank, words + rank);
  return (tensor.data || std::count(words, words + rank, 0)) && fits(value);
}

bool Parameter::bind(PyObject *argument, disc_ral_value_t &value,
                     int64_t *words) const {
  value = makeValue();
  if (isOutput && (argument == Py_None || type.rank == DISC_RAL_SCALAR ||
                   type.element == DISC_RAL_UNUSED)) {
    value.element = DISC_RAL_UNUSED;
    return argument == Py_None;
  }
  if (type.element == DISC_RAL_UNUSED)
    return true;
  if (PyArray_CheckExact(argument))
    return bindArray(reinterpret_cast<PyArrayObject *>(argument), value, words);
  if (type.rank == DISC_RAL_SCALAR)
    return bindNumber(argument, value, words);
  if (!nb::isinstance<Buffer>(argument) || !nb::inst_ready(argument))
    return false;
  const Buffer &buffer = *nb::inst_ptr<Buffer>(argument);
  value.data = buffer.data;
  value.sizes = buffer.shape.data();
  value.strides = buffer.strides.data();
  value.memory = buffer.memory;
  return buffer.element == type.element &&
         buffer.shape.size() == size_t(type.rank) &&
         !(isWritten && buffer.readOnly) && fits(value);
}
