//===- Output.cpp - The caller's memory for a result ----------------------===//

#include "Core/Output.h"
#include "Core/Result.h"
#include "Core/StructArray.h"

#include <algorithm>

using namespace disc_ral::runtime;

std::string Output::describe() const {
  const char *name = nameOf(typesOf(*entry)[entry->num_inputs + index]);
  return concat("result ", index, name ? concat(" ('", name, "')") : "");
}

void Output::bind(const disc_ral_entry_t &running, uint32_t position,
                  const disc_ral_value_t &value, int32_t device) {
  entry = &running;
  index = position;
  type = {};
  range = {};
  overlapsInput = isLent = false;
  if (value.element == DISC_RAL_UNUSED)
    return;

  const disc_ral_type_t &declared = typesOf(running)[entry->num_inputs + index];
  ValueType expected{declared.element, declared.rank};
  ValueType actual{value.element, value.rank};
  if (expected.element == DISC_RAL_UNUSED)
    refuse("the entry never sends it, so it takes no output");
  auto reject = [&](const auto &...pieces) {
    refuse("expected ", declared.text ? declared.text : expected.describe(),
           ", got ", pieces...);
  };
  auto describeActual = [&] { return actual.describe(value.sizes); };
  if (value.rank < DISC_RAL_SCALAR || value.rank > UINT16_MAX)
    reject("a value of rank ", value.rank);
  if (value.rank > 0 && !value.sizes)
    reject("a value without sizes");
  if (actual != expected)
    reject(describeActual());
  type = expected;

  memory = memoryOf(value);
  if (memory < DISC_RAL_MEMORY_HOST || memory > DISC_RAL_MEMORY_MANAGED)
    reject("an unknown kind of memory, ", memory);
  if (memory != DISC_RAL_MEMORY_HOST && !isMemRef())
    reject("a scalar that is not in host memory");
  if (memory == DISC_RAL_MEMORY_DEVICE && device == DISC_RAL_DEVICE_CPU)
    reject("device memory, but the module is on the CPU");

  int32_t rank = std::max(type.rank, 0);
  shape.resize(2 * size_t(rank));
  int64_t *sizes = shape.data(), *strides = sizes + rank;
  for (int32_t axis = 0; axis < rank; ++axis) {
    sizes[axis] = value.sizes[axis];
    if (declared.shape[axis] != DISC_RAL_DYNAMIC &&
        declared.shape[axis] != sizes[axis])
      reject(describeActual());
  }
  if (value.strides)
    std::copy_n(value.strides, rank, strides);
  else
    computeDenseStrides(rank, sizes, strides);

  data = static_cast<char *>(value.data);
  View whole = view();
  if (!whole.isRepresentable())
    reject(describeActual(), ", whose shape is negative or too large");
  if (whole.isEmpty())
    return;
  if (!data)
    reject("a null pointer");
  int64_t alignment = elementAlignment(type.element);
  if (isMemRef() && (reinterpret_cast<uintptr_t>(data) & (alignment - 1)))
    reject("an address that is not a multiple of ", alignment);
  if (value.strides && whole.mayRepeatElements())
    reject("strides at which its elements may overlap");
  range = whole.range();
  if (value.owner && isMemRef())
    owner = static_cast<const Result *>(value.owner)->block;
}

void Output::checkSizes(const int64_t *sizes) const {
  if (!std::equal(sizes, sizes + shape.size() / 2, shape.data()))
    refuse("expected ", type.describe(sizes), " for these arguments, got ",
           type.describe(shape.data()));
}

static void checkAgainst(Output &output, const Input &input, size_t index) {
  if (!input.mayReach(output.view()))
    return;
  output.overlapsInput = true;
  if (input.isMemRef() && (input.access & writeAccess) &&
      !input.viewAt(input.callerData).isSame(output.view()))
    output.refuse("its output overlaps argument ", index,
                  ", which the entry writes");
}

void disc_ral::runtime::checkOverlaps(std::vector<Output> &outputs,
                                      uint32_t count,
                                      const std::vector<Input> &inputs) {
  for (uint32_t index = 0; index < count; ++index) {
    Output &output = outputs[index];
    if (!output.range.size())
      continue;
    for (uint32_t earlier = 0; earlier < index; ++earlier)
      if (const Output &other = outputs[earlier];
          other.range.overlaps(output.range) &&
          other.view().mayOverlap(output.view()))
        output.refuse("its output overlaps that of ", other.describe());
    for (size_t input = 0; input < inputs.size(); ++input)
      checkAgainst(output, inputs[input], input);
  }
}
