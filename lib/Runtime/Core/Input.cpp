//===- Input.cpp - An entry's checked argument ----------------------------===//

#include "Core/Input.h"
#include "Core/Error.h"
#include "Core/Module.h"
#include "Core/Result.h"
#include "Core/StructArray.h"

#include <algorithm>
#include <cstring>

using namespace disc_ral::runtime;

static std::string describeList(const int64_t *numbers, int32_t count) {
  std::string text = "[";
  for (int32_t i = 0; i < count; ++i)
    text += concat(i ? ", " : "",
                   numbers[i] == DISC_RAL_DYNAMIC ? "?" : concat(numbers[i]));
  return text + "]";
}

/// Gives `strides` the values that `type` fixes. Returns false, changing
/// nothing, if that would address other elements.
static bool adoptStrides(const disc_ral_type_t &type, const View &view,
                         int64_t *strides) {
  bool empty = view.isEmpty();
  for (bool write : {false, true}) {
    uint64_t dense = 1;
    for (int32_t axis = type.rank - 1; axis >= 0; --axis) {
      int64_t wanted = type.flags & DISC_RAL_TYPE_CONTIGUOUS
                           ? int64_t(dense)
                           : type.shape[type.rank + axis];
      dense *= view.sizes[axis];
      if (wanted == DISC_RAL_DYNAMIC || wanted == strides[axis])
        continue;
      if (!empty && view.sizes[axis] != 1)
        return false;
      if (write)
        strides[axis] = wanted;
    }
  }
  return true;
}

void Input::bind(const disc_ral_entry_t &entry, uint32_t index,
                 const disc_ral_value_t &value, const Module &module) {
  const disc_ral_type_t &expected = typesOf(entry)[index];
  type = {expected.element, expected.rank};
  access = entry.access ? entry.access[index] : 0;
  data = callerData = nullptr;
  isLent = false;
  if (expected.element == DISC_RAL_UNUSED) {
    type = {};
    return;
  }

  auto reject = [&](const auto &...pieces) {
    throwErrorAt(DISC_RAL_ERROR_INVALID_ARGUMENT, entry.location, "argument ",
                 index, " of '", entry.name, "': expected ",
                 expected.text ? expected.text : type.describe(), ", got ",
                 pieces...);
  };
  ValueType actual{value.element, value.rank};
  auto describeActual = [&] { return actual.describe(value.sizes); };
  if (value.rank < DISC_RAL_SCALAR || value.rank > UINT16_MAX)
    reject("a value of rank ", value.rank);
  if (value.rank > 0 && !value.sizes)
    reject("a value without sizes");
  if (actual != type)
    reject(describeActual());

  memory = memoryOf(value);
  if (memory < DISC_RAL_MEMORY_HOST || memory > DISC_RAL_MEMORY_MANAGED)
    reject("an unknown kind of memory, ", memory);
  if (memory != DISC_RAL_MEMORY_HOST && !isMemRef())
    reject("a scalar that is not in host memory");
  if (memory == DISC_RAL_MEMORY_DEVICE &&
      module.getCode().device == DISC_RAL_DEVICE_CPU)
    reject("device memory, but the module is on the CPU");
  if (memory == DISC_RAL_MEMORY_DEVICE && (access & hostAccess))
    reject("device memory, but host code touches this argument");

  if (!isMemRef()) {
    if (!value.data)
      reject("a null pointer",
             type.element == DISC_RAL_PVOID
                 ? " in `data`, which must be the address of the pointer"
                 : "");
    std::memcpy(&scalar, value.data, elementBytes(type.element));
    if (type.element == DISC_RAL_I1)
      *reinterpret_cast<char *>(&scalar) =
          *static_cast<char *>(value.data) != 0;
    return;
  }

  int32_t rank = type.rank;
  shape.resize(2 * size_t(rank));
  int64_t *sizes = shape.data(), *strides = sizes + rank;
  for (int32_t axis = 0; axis < rank; ++axis) {
    sizes[axis] = value.sizes[axis];
    if (expected.shape[axis] != DISC_RAL_DYNAMIC &&
        expected.shape[axis] != sizes[axis])
      reject(describeActual());
  }
  if (value.strides)
    std::copy_n(value.strides, rank, strides);
  else
    computeDenseStrides(rank, sizes, strides);

  data = callerData = static_cast<char *>(value.data);
  View view = viewAt(data);
  if (!view.isRepresentable())
    reject(describeActual(), ", whose shape is negative or too large");
  if (!adoptStrides(expected, view, strides))
    reject(describeActual(), " with strides ", describeList(strides, rank),
           " instead of ",
           expected.flags & DISC_RAL_TYPE_CONTIGUOUS
               ? "row-major ones without gaps"
               : describeList(expected.shape + rank, rank));
  if (!data && !view.isEmpty())
    reject("a null pointer");
  int64_t alignment = module.getInputAlignment(type.element, access);
  if ((reinterpret_cast<uintptr_t>(data) & (alignment - 1)) && !view.isEmpty())
    reject("an address that is not a multiple of ", alignment);

  offset = expected.offset == DISC_RAL_DYNAMIC ? 0 : expected.offset;
  if (value.owner)
    owner = static_cast<const Result *>(value.owner)->block;
}

void Input::store(void *slot) const {
  int64_t bytes = elementBytes(type.element);
  if (!isMemRef()) {
    std::memcpy(slot, &scalar, bytes);
    return;
  }
  auto *head = static_cast<disc_ral_memref_head_t *>(slot);
  *head = {data, offsetPointer(data, -offset * bytes), offset};
  std::copy(shape.begin(), shape.end(), reinterpret_cast<int64_t *>(head + 1));
}

bool Input::mayReach(const View &view) const {
  if (isMemRef())
    return viewAt(callerData).mayOverlap(view);
  if (type.element != DISC_RAL_PVOID)
    return false;
  uintptr_t address = 0;
  std::memcpy(&address, &scalar, sizeof(address));
  return view.range().overlaps({address, address + 1});
}

void disc_ral::runtime::checkExclusive(const disc_ral_entry_t &entry,
                                       const std::vector<Input> &inputs) {
  // A model has hundreds of tensors, and nothing else.
  if (std::none_of(inputs.begin(), inputs.end(), [](const Input &input) {
        return input.isMemRef() && !(input.access & DISC_RAL_ACCESS_EXCLUSIVE);
      }))
    return;
  auto rangeOf = [&](uint32_t index) {
    const Input &input = inputs[index];
    View view = input.viewAt(input.callerData);
    return input.isMemRef() && !view.isEmpty() ? view.range() : ByteRange();
  };
  for (uint32_t tensor = 0; tensor < entry.num_inputs; ++tensor) {
    if (!(inputs[tensor].access & DISC_RAL_ACCESS_EXCLUSIVE))
      continue;
    for (uint32_t other = 0; other < entry.num_inputs; ++other)
      if (other != tensor && (inputs[other].access & writeAccess) &&
          rangeOf(tensor).overlaps(rangeOf(other)))
        throwErrorAt(DISC_RAL_ERROR_INVALID_ARGUMENT, entry.location,
                     "argument ", tensor, " of '", entry.name,
                     "' is a tensor, but overlaps argument ", other,
                     ", which the entry writes; pass a copy");
  }
}
