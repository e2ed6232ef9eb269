//===- ExecutionValues.cpp - An execution's inputs and results ------------===//

#include "Core/Execution.h"

#include <algorithm>
#include <cstring>

using namespace disc_ral::runtime;

void Execution::receiveInput(int64_t index, ValueType type, void *slot) {
  if (uint64_t(index) >= entry->num_inputs)
    throwError(DISC_RAL_ERROR_FAILED, "cannot receive input ", index, ": '",
               entry->name, "' has ", countOf(entry->num_inputs, "input"));
  const Input &input = inputs[index];
  if (input.type != type)
    throwError(DISC_RAL_ERROR_FAILED, "cannot receive input ", index, " as ",
               type.describe(), ": '", entry->name, "' declares another type");
  input.store(slot);
}

void Execution::sendOutput(int64_t index, ValueType type, void **fields) {
  if (uint64_t(index) >= entry->num_results)
    throwError(DISC_RAL_ERROR_FAILED, "cannot send result ", index, ": '",
               entry->name, "' has ", countOf(entry->num_results, "result"));
  const disc_ral_type_t &declared = typesOf(*entry)[entry->num_inputs + index];
  if (type != ValueType{declared.element, declared.rank})
    throwError(DISC_RAL_ERROR_FAILED, "cannot send result ", index, " as ",
               type.describe(), ": '", entry->name, "' declares another type");

  Result &result = *results[index];
  // A result that is sent twice gives up memory that may still be in use.
  if (result.block && result.block->isUnique())
    stream->keepUntilDone(result.block);
  result.reset(type);
  int64_t bytes = elementBytes(type.element);
  if (type.rank == DISC_RAL_SCALAR) {
    std::memcpy(&result.scalar, fields[0], bytes);
    if (type.element == DISC_RAL_I1)
      *reinterpret_cast<char *>(&result.scalar) &= 1;
    return;
  }

  void *allocated = *static_cast<void **>(fields[0]);
  char *data = offsetPointer(*static_cast<void **>(fields[1]),
                             *static_cast<int64_t *>(fields[2]) * bytes);
  for (size_t i = 0; i < result.shape.size(); ++i)
    result.shape[i] = *static_cast<int64_t *>(fields[3 + i]);
  result.value.data = data;
  if (!result.view().isRepresentable())
    throwError(DISC_RAL_ERROR_FAILED, "result ", index, " is ",
               type.describe(result.value.sizes),
               ", whose shape is negative or too large");

  result.block = allocations.find(allocated);
  if (result.block || findLentOutput(allocated))
    return;
  result.aliasedInput = findInput(allocated);
  if (result.aliasedInput < 0) {
    adopt(allocated);
    return copyOut(result);
  }
  const Input &input = inputs[result.aliasedInput];
  result.value.data = offsetPointer(input.callerData, data - input.data);
  result.value.memory = input.memory;
  result.block = input.owner;
}

/// For memory that will not last: a global, the stack, or a library's own.
void Execution::copyOut(Result &result) {
  View source = result.view();
  size_t rank = source.rank;
  // The source's strides move aside, for the copy's to take their place.
  result.shape.resize(3 * rank);
  int64_t *sizes = result.shape.data(), *strides = sizes + rank;
  source.sizes = result.value.sizes = sizes;
  source.strides = strides + rank;
  result.value.strides = strides;
  std::copy_n(strides, rank, strides + rank);

  int64_t count = computeDenseStrides(rank, sizes, strides);
  bool staysOnDevice =
      completion == Completion::Enqueue && stream->isOnDevice(source);
  result.block = stream->allocate(staysOnDevice ? DISC_RAL_MEMORY_DEVICE
                                                : DISC_RAL_MEMORY_HOST,
                                  count * source.elementBytes, 0);
  if (staysOnDevice)
    allocations.insert(result.block);
  result.value.data = result.block->data;
  stream->copy(result.view(), source);
}

/// Whole allocations move, so that results that alias go on aliasing.
void Execution::moveResultsToHost() {
  for (uint32_t first = 0; first < entry->num_results; ++first) {
    const Ref<Block> &held = results[first]->block;
    if (!held || held->memory == DISC_RAL_MEMORY_HOST ||
        results[first]->aliasedInput >= 0 || results[first]->isOutput)
      continue;
    Ref<Block> device = held;
    Ref<Block> host = stream->allocate(DISC_RAL_MEMORY_HOST, device->bytes, 0);
    // The table holds both until the stream is drained, should the copy fail.
    allocations.insert(host);
    stream->copy(View::ofBytes(host->data, host->bytes),
                 View::ofBytes(device->data, device->bytes));
    for (uint32_t index = first; index < entry->num_results; ++index) {
      Result &result = *results[index];
      if (result.block.get() != device.get() || result.isOutput)
        continue;
      result.value.data = offsetPointer(
          host->data, static_cast<char *>(result.value.data) - device->data);
      result.block = host;
    }
  }
}

void Execution::leaveResultsInPlace() {
  for (uint32_t index = 0; index < entry->num_results; ++index)
    if (Result &result = *results[index];
        result.block && result.aliasedInput < 0 && !result.isOutput)
      result.value.memory = result.block->memory;
  allocations.forEach(
      [&](const Ref<Block> &block) { stream->keepUntilDone(block); });
  for (const Input &input : inputs)
    if (input.owner)
      stream->keepUntilDone(input.owner);
  for (uint32_t index = 0; index < numOutputs; ++index)
    if (outputs[index].owner)
      stream->keepUntilDone(outputs[index].owner);
}
