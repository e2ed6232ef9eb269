//===- Array.cpp - A value that the host holds ----------------------------===//

#include "Host/Values/Array.h"
#include "Core/Error.h"
#include "Core/ValueType.h"
#include "Core/View.h"

#include <algorithm>
#include <cstring>

using namespace disc_ral::host;
using namespace disc_ral::runtime;

/// That of `cuMemAlloc`, so that a program may assume the same on each device.
static constexpr size_t argumentAlignment = 256;

std::vector<int64_t> Array::getStrides() const {
  std::vector<int64_t> strides(sizes.size());
  computeDenseStrides(sizes.size(), sizes.data(), strides.data());
  return strides;
}

size_t Array::countBytes() const {
  std::vector<int64_t> strides = getStrides();
  View view{nullptr, elementBytes(element), int64_t(sizes.size()), sizes.data(),
            strides.data()};
  if (!view.isRepresentable())
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "the shape is too large");
  return view.range().size();
}

Array Array::copyOf(const disc_ral_value_t &value) {
  int64_t rank = std::max(value.rank, 0);
  Array array{value.element, {value.sizes, value.sizes + rank}, {}};
  array.bytes.resize(array.countBytes());
  std::vector<int64_t> strides = array.getStrides();
  int64_t size = elementBytes(value.element);
  copyOnHost({array.bytes.data(), size, rank, value.sizes, strides.data()},
             {static_cast<char *>(value.data), size, rank, value.sizes,
              value.strides});
  return array;
}

/// Whether `type` is a signless integer as wide as the unsigned `element`.
static bool isSignlessTwin(const disc_ral_type_t &type, int32_t element) {
  if (element < DISC_RAL_UI8 || element > DISC_RAL_UI64 ||
      type.element != element - DISC_RAL_UI8 + DISC_RAL_I8)
    return false;
  std::string signedName = concat("s", disc_ral_element_name(type.element));
  return !type.text || !std::strstr(type.text, signedName.c_str());
}

int32_t Array::getElementFor(const disc_ral_type_t &type) const {
  if (!isAnyFloat8)
    return isSignlessTwin(type, element) ? type.element : element;
  if (type.element == DISC_RAL_UNUSED)
    return element;
  if (!isFloat8(type.element))
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
               "the dtype 'V1' stands for an 8-bit float, but the entry takes ",
               type.text ? type.text : "another type");
  return type.element;
}

/// The type's static strides, with each dynamic one past all that came before.
static std::vector<int64_t> chooseStrides(const disc_ral_type_t &type,
                                          const std::vector<int64_t> &sizes) {
  std::vector<int64_t> strides(type.shape + type.rank,
                               type.shape + 2 * type.rank);
  // Unsigned, because the caller checks for overflow afterwards.
  uint64_t span = 1;
  auto widen = [&](int32_t axis) {
    span += uint64_t(std::max<int64_t>(sizes[axis] - 1, 0)) *
            uint64_t(std::abs(strides[axis]));
  };
  for (int32_t axis = 0; axis < type.rank; ++axis)
    if (strides[axis] != DISC_RAL_DYNAMIC)
      widen(axis);
  for (int32_t axis = type.rank - 1; axis >= 0; --axis) {
    if (strides[axis] == DISC_RAL_DYNAMIC) {
      strides[axis] = span & INT64_MAX;
      widen(axis);
    }
  }
  return strides;
}

Argument::Argument(const Array &array, const disc_ral_type_t &type)
    : element(array.getElementFor(type)), rank(array.sizes.size()),
      sizes(array.sizes) {
  std::vector<int64_t> dense = array.getStrides();
  bool relayout = rank > 0 && rank == type.rank &&
                  !(type.flags & DISC_RAL_TYPE_CONTIGUOUS) &&
                  !std::equal(dense.begin(), dense.end(), type.shape + rank,
                              [](int64_t have, int64_t want) {
                                return want == DISC_RAL_DYNAMIC || want == have;
                              });
  strides = relayout ? chooseStrides(type, sizes) : dense;

  View source{const_cast<char *>(array.bytes.data()), elementBytes(element),
              rank, sizes.data(), dense.data()};
  View target{nullptr, source.elementBytes, rank, sizes.data(), strides.data()};
  if (!target.isRepresentable())
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
               "the layout that the entry asks for is too large");
  // The range is around address zero, so its start says how far back it goes.
  ByteRange range = target.range();
  size_t before = -range.begin;
  storage.resize(range.size() + argumentAlignment);
  dataOffset =
      before + (-(reinterpret_cast<uintptr_t>(storage.data()) + before) &
                (argumentAlignment - 1));
  target.data = storage.data() + dataOffset;
  copyOnHost(target, source);

  if (relayout && Array::copyOf(getValue()).bytes != array.bytes)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
               "elements that differ share one address in ",
               type.text ? type.text : "the entry's layout");
  if (rank == 0 && type.rank != 0)
    rank = DISC_RAL_SCALAR;
}

disc_ral_value_t Argument::getValue() {
  return {sizeof(disc_ral_value_t),
          element,
          rank,
          storage.data() + dataOffset,
          sizes.data(),
          strides.data(),
          nullptr,
          DISC_RAL_MEMORY_HOST};
}
