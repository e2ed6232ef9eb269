//===- ExecutionOutputs.cpp - Results in the caller's memory --------------===//
//
// Where the program announces an allocation, the caller's array is lent to it.
// Every result that is not in its output when the entry returns is copied.
//
//===----------------------------------------------------------------------===//

#include "Core/Execution.h"

#include <algorithm>
#include <cstring>

using namespace disc_ral::runtime;

void Execution::bindOutputs(const StructArray<disc_ral_value_t> &values) {
  if (values.size() != entry->num_results)
    throwErrorAt(DISC_RAL_ERROR_INVALID_ARGUMENT, entry->location, "'",
                 entry->name, "' has ", countOf(entry->num_results, "result"),
                 ", but got ", countOf(values.size(), "output"));
  if (!values.isValid())
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
               "the outputs are null, or their struct_size is not set");
  if (outputs.size() < values.size())
    outputs.resize(values.size());
  numOutputs = values.size();
  for (uint32_t index = 0; index < numOutputs; ++index)
    outputs[index].bind(*entry, index, values[index], module->getCode().device);
  checkOverlaps(outputs, numOutputs, inputs);
}

//===----------------------------------------------------------------------===//
// Lending
//===----------------------------------------------------------------------===//

static bool isAligned(const void *data, int64_t alignment) {
  return alignment <= 0 ||
         (reinterpret_cast<uintptr_t>(data) & (alignment - 1)) == 0;
}

static bool couldBeAllocation(const View &view, const Expectation &expected) {
  return !view.isEmpty() && view.isDense() &&
         isAligned(view.data, expected.alignment);
}

void Execution::expectResult(const Expectation &expected) {
  if (uint64_t(expected.index) >= numOutputs || expected.entry != runningIndex)
    return;
  Output &output = outputs[expected.index];
  if (!output.isGiven() || output.type.rank != expected.rank)
    return;
  // The program will report such a size itself.
  if (std::any_of(expected.sizes, expected.sizes + expected.rank,
                  [](int64_t size) { return size < 0; }))
    return;
  output.checkSizes(expected.sizes);
  if (!output.isLent && !output.overlapsInput &&
      couldBeAllocation(output.view(), expected))
    offer = {output.data, int64_t(output.range.size()), output.memory,
             &output.isLent};
}

void Execution::expectCopy(const Expectation &expected) {
  if (expected.entry != runningIndex ||
      uint64_t(expected.index) >= entry->num_inputs)
    return;
  Input &input = inputs[expected.index];
  if (input.type.rank != expected.rank || input.isLent)
    return;
  View view = input.viewAt(input.data), given = input.viewAt(input.callerData);
  if (!std::equal(view.sizes, view.sizes + view.rank, expected.sizes) ||
      !couldBeAllocation(view, expected))
    return;
  for (const Input &other : inputs)
    if (&other != &input && other.mayReach(given))
      return;
  // An input that was moved is in whichever memory its uses need.
  int32_t memory =
      input.data == input.callerData ? input.memory : DISC_RAL_MEMORY_DEVICE;
  // Host code counts on the copy to have waited for the kernels.
  if (memory != DISC_RAL_MEMORY_HOST && (input.access & hostAccess) &&
      module->getCode().device != DISC_RAL_DEVICE_CPU)
    return;
  offer = {input.data, int64_t(view.range().size()), memory, &input.isLent};
}

void *Execution::takeOffer(int32_t memory, int64_t bytes, int64_t alignment) {
  char *data = std::exchange(offer.data, nullptr);
  if (bytes != offer.bytes || !isAligned(data, alignment))
    return nullptr;
  if (module->getCode().device != DISC_RAL_DEVICE_CPU) {
    bool serves =
        offer.memory == memory || (offer.memory == DISC_RAL_MEMORY_MANAGED &&
                                   memory == DISC_RAL_MEMORY_DEVICE);
    // The host may touch new managed memory at once.
    if (!serves || (memory == DISC_RAL_MEMORY_MANAGED && !stream->tryWait()))
      return nullptr;
  }
  *offer.isLent = true;
  return data;
}

const Output *Execution::findLentOutput(const void *allocated) const {
  for (uint32_t index = 0; index < numOutputs; ++index)
    if (outputs[index].isLent && outputs[index].data == allocated)
      return &outputs[index];
  return nullptr;
}

bool Execution::returnLoan(const void *allocated) {
  for (Input &input : inputs)
    if (input.isMemRef() && input.isLent && input.data == allocated)
      return std::exchange(input.isLent, false);
  return findLentOutput(allocated) != nullptr;
}

//===----------------------------------------------------------------------===//
// Copying
//===----------------------------------------------------------------------===//

/// Whether `result` is where `output` is already.
static bool isInPlace(const Result &result, const Output &output) {
  return output.isGiven() && output.isMemRef() &&
         result.view().isSame(output.view());
}

void Execution::fillOutputs() {
  for (uint32_t index = 0; index < numOutputs; ++index) {
    const Output &output = outputs[index];
    const Result &result = *results[index];
    if (!output.isGiven() || !output.isMemRef())
      continue;
    output.checkSizes(result.value.sizes);
    if (completion == Completion::Enqueue && output.range.size() &&
        output.memory == DISC_RAL_MEMORY_HOST && !isInPlace(result, output) &&
        stream->isOnDevice(result.view()))
      output.refuse("cannot enqueue: its output is in host memory, and the "
                    "result is on the GPU");
  }

  // A result moves aside if an output would overwrite it, or if it is left to
  // the runtime and lies in an output.
  bool copies = false;
  for (uint32_t index = 0; index < numOutputs; ++index) {
    Result &result = *results[index];
    if (result.value.rank == DISC_RAL_SCALAR ||
        (result.block && result.aliasedInput < 0) ||
        isInPlace(result, outputs[index]))
      continue;
    View view = result.view();
    bool isKept = !outputs[index].isGiven();
    bool moves = isKept && result.aliasedInput < 0;
    for (uint32_t other = 0; other < numOutputs && !moves; ++other)
      moves = outputs[other].range.overlaps(view.range()) &&
              !isInPlace(*results[other], outputs[other]);
    if (!moves)
      continue;
    result.aliasedInput = -1;
    result.value.memory = DISC_RAL_MEMORY_HOST;
    copyOut(result);
    copies = true;
  }

  for (uint32_t index = 0; index < numOutputs; ++index)
    if (outputs[index].isGiven())
      copies |= fill(outputs[index], *results[index]);
  if (copies && completion == Completion::Wait)
    stream->wait();
  else if (copies)
    stream->commit(inputs);
}

bool Execution::fill(const Output &output, Result &result) {
  if (!output.isMemRef()) {
    std::memcpy(output.data, &result.scalar, output.range.size());
    return false;
  }
  bool copies = output.range.size() && !isInPlace(result, output);
  if (copies)
    stream->copy(output.view(), result.view());
  if (result.block)
    stream->keepUntilDone(result.block);
  result.reset(output.type);
  std::copy(output.shape.begin(), output.shape.end(), result.shape.begin());
  result.value.data = output.data;
  result.value.memory = output.memory;
  result.block = output.owner;
  result.isOutput = true;
  return copies;
}
