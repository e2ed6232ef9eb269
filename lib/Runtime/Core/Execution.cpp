//===- Execution.cpp - One call of an entry at a time ---------------------===//

#include "Core/Execution.h"
#include "Core/Builtins.h"
#include "Core/CallName.h"

#include <algorithm>
#include <cstdlib>
#include <dlfcn.h>

using namespace disc_ral::runtime;

/// What MLIR puts in the `allocated` field of a global's descriptor.
static constexpr uintptr_t globalMarker = 0xdeadbeef;

Execution::Execution(Module &module, void *givenStream)
    : disc_ral_execution_t{{sizeof(head), module.getSlots(), callByName,
                            callFailed, module.getWeights()}},
      module(Ref<Module>::share(module)),
      names(reinterpret_cast<uintptr_t>(module.getDescriptor().names)),
      namesBytes(module.getDescriptor().names_bytes),
      kernels(module.getKernels()) {
  moveTo(module.getHome(), givenStream);
}

//===----------------------------------------------------------------------===//
// Calls and failures
//===----------------------------------------------------------------------===//

DISC_RAL_API int32_t disc_ral_call(disc_ral_execution_t *ctx, const char *name,
                                   void **args) {
  if (__builtin_expect(!Execution::from(ctx).ownsName(name), 0))
    return ctx->head.call_by_name(ctx, name, args);
  const auto *bytes = reinterpret_cast<const unsigned char *>(name) - 4;
  uint32_t index =
      bytes[0] | bytes[1] << 8 | bytes[2] << 16 | uint32_t(bytes[3]) << 24;
  const disc_ral_slot_t &slot = ctx->head.slots[index];
  int32_t status = slot.function(ctx, slot.user_data, args);
  if (__builtin_expect(status == 0, 1))
    return 0;
  return ctx->head.call_failed(ctx, name, static_cast<const char *>(args[-1]),
                               status);
}

int32_t Execution::callByName(disc_ral_execution_t *execution, const char *name,
                              void **args) {
  Execution &self = from(execution);
  disc_ral_slot_t slot = {};
  if (int32_t status = self.guard([&] {
        slot = self.module->getContext().resolve(name ? name : "", nullptr);
      }))
    return status;
  int32_t status = self.interposer
                       ? self.interposer->callByName(name, slot, args)
                       : slot.function(execution, slot.user_data, args);
  return status ? callFailed(execution, name, nullptr, status) : 0;
}

static void locate(Error &error, const char *location) {
  if (!location || error.located)
    return;
  error.message.insert(0, concat(location, ": "));
  error.located = true;
}

int32_t Execution::callFailed(disc_ral_execution_t *execution, const char *name,
                              const char *location, int32_t status) {
  Execution &self = from(execution);
  self.guard([&] {
    std::optional<CallName> parts = CallName::parse(name);
    std::string_view target = parts ? parts->target : name;
    if (!self.error)
      self.fail(
          {{DISC_RAL_ERROR_FAILED,
            concat("handler '", target, "' failed with status ", status)}});
    if (self.error->kernel.empty() && self.error->handler.empty() &&
        !(parts && findBuiltin(*parts)))
      self.error->handler = target;
    locate(*self.error, location);
  });
  return status;
}

int32_t Execution::fail(Error failure) noexcept {
  if (!error)
    error = std::move(failure);
  return error->code;
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

void Execution::checkNotRunning() const {
  if (entry)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
               "the execution is running already");
}

void Execution::setInterposer(std::unique_ptr<Interposer> replacement) {
  checkNotRunning();
  interposer = std::move(replacement);
  head.slots = interposer ? interposer->getSlots() : module->getSlots();
}

void Execution::run(uint32_t entryIndex, const disc_ral_value_t *values,
                    uint32_t count, Completion how,
                    const StructArray<disc_ral_value_t> *into) {
  checkNotRunning();
  numResults = 0;
  if (entryIndex >= module->getEntries().size())
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
               "the module has no entry with index ", entryIndex);
  entry = &module->getEntries()[entryIndex];
  runningIndex = entryIndex;
  completion = how;
  offer.data = nullptr;
  hasGlobal = false;
  untilPoll = poll ? 2 : UINT64_MAX;
  error.reset();

  // The inputs may be the last run's results, so they are taken first.
  guard([&] {
    if (residence != &module->getHome()) {
      stream->finish();
      moveTo(module->getHome());
    }
    bindInputs(values, count);
    if (into)
      bindOutputs(*into);
  });
  clearResults();
  if (!error) {
    stackTop = __builtin_frame_address(0);
    guard([&] { callEntry(); });
    while (!adopted.empty())
      guard([&] { deallocate(adopted.back()); });
    // The kernel was launched before whatever else went wrong.
    if (std::optional<Error> assertion = stream->end(error.has_value()))
      error = std::move(assertion);
  }

  allocations.clear();
  for (Input &input : inputs)
    input.owner = {};
  for (; numOutputs != 0; --numOutputs)
    outputs[numOutputs - 1].owner = {};
  const disc_ral_entry_t *finished = std::exchange(entry, nullptr);
  if (error) {
    clearResults();
    throw Error(std::move(*error));
  }
  numResults = finished->num_results;
}

void Execution::wait() {
  checkNotRunning();
  stream->finish();
}

void Execution::bindInputs(const disc_ral_value_t *values, uint32_t count) {
  if (count != entry->num_inputs)
    throwErrorAt(DISC_RAL_ERROR_INVALID_ARGUMENT, entry->location, "'",
                 entry->name, "' takes ",
                 countOf(entry->num_inputs, "argument"), ", but got ", count);
  StructArray<disc_ral_value_t> array(values, count);
  if (!array.isValid())
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
               "the inputs are null, or their struct_size is not set");
  // Spare inputs are kept for their storage, since entries may take turns.
  if (inputs.size() < count)
    inputs.resize(count);
  for (uint32_t index = 0; index < count; ++index)
    inputs[index].bind(*entry, index, array[index], *module);
  for (size_t index = count; index < inputs.size(); ++index)
    inputs[index].type = {};
  checkExclusive(*entry, inputs);
}

void Execution::clearResults() {
  for (Ref<Result> &result : results) {
    if (result && result->isUnique())
      result->reset({});
    else
      result = {};
  }
}

void Execution::callEntry() {
  if (results.size() < entry->num_results)
    results.resize(entry->num_results);
  for (uint32_t index = 0; index < entry->num_results; ++index)
    if (!results[index])
      results[index] = Ref<Result>::adopt(new Result);

  stream->begin(inputs, completion);
  using Body = decltype(entry->body);
  using Shared = int32_t (*)(disc_ral_execution_t *, Body);
  Body body = laterField(*entry, &disc_ral_entry_t::body);
  int32_t status = body ? reinterpret_cast<Shared>(reinterpret_cast<Body>(
                              entry->function))(this, body)
                        : entry->function(this);
  if (error) {
    // A shared function has no location of its own.
    if (body)
      locate(*error, entry->location);
    return;
  }
  if (status)
    throwErrorAt(DISC_RAL_ERROR_FAILED, entry->location, "'", entry->name,
                 "' failed with status ", status);
  for (uint32_t index = 0; index < entry->num_results; ++index)
    if (results[index]->value.element == DISC_RAL_UNUSED &&
        typesOf(*entry)[entry->num_inputs + index].element != DISC_RAL_UNUSED)
      throwErrorAt(DISC_RAL_ERROR_FAILED, entry->location, "'", entry->name,
                   "' returned without sending result ", index);
  stream->commit(inputs);
  if (numOutputs != 0)
    fillOutputs();
  if (completion == Completion::Wait)
    moveResultsToHost();
  else
    leaveResultsInPlace();
}

//===----------------------------------------------------------------------===//
// Devices
//===----------------------------------------------------------------------===//

void Execution::moveTo(const Residence &target, void *givenStream) {
  std::unique_ptr<Stream> &known = streams[target.ordinal];
  if (!known)
    known = target.kernels->createStream(givenStream);
  residence = &target;
  stream = known.get();
}

const char *Execution::findTieToDevice() const {
  bool holdsMemory = hasGlobal;
  auto note = [&](const Ref<Block> &block) {
    holdsMemory |= block && block->memory != DISC_RAL_MEMORY_HOST;
  };
  allocations.forEach(note);
  for (uint32_t index = 0; index < entry->num_results; ++index)
    note(results[index]->block);
  for (const Input &input : inputs)
    holdsMemory |= input.isMemRef() && (input.data != input.callerData ||
                                        input.memory != DISC_RAL_MEMORY_HOST);
  for (uint32_t index = 0; index < numOutputs; ++index)
    holdsMemory |= outputs[index].isGiven() &&
                   outputs[index].memory != DISC_RAL_MEMORY_HOST;
  return holdsMemory ? "the run has buffers, arguments or globals on it"
                     : stream->findTieToDevice();
}

void Execution::setDevice(int32_t ordinal) {
  if (ordinal < 0)
    throwError(DISC_RAL_ERROR_FAILED,
               "the device ordinal is negative: ", ordinal);
  if (module->getCode().device == DISC_RAL_DEVICE_CPU ||
      ordinal == residence->ordinal)
    return;
  if (const char *tie = findTieToDevice())
    throwError(DISC_RAL_ERROR_FAILED, "cannot switch from GPU ",
               residence->ordinal, " to GPU ", ordinal, ": ", tie);
  const Residence &target = module->getResidence(ordinal);
  stream->wait();
  stream->end(/*failed=*/false);
  moveTo(target);
  std::vector<Input> noInputs;
  stream->begin(noInputs, completion);
}

void *Execution::getGlobal(int32_t index) {
  if (uint32_t(index) >= residence->globals.size())
    throwError(DISC_RAL_ERROR_FAILED, "the module has no global ", index);
  hasGlobal = true;
  return residence->globals[index]->data;
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

void *Execution::allocate(int32_t memory, int64_t bytes, int64_t alignment) {
  if (!entry)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "the execution is not running");
  if (memory < DISC_RAL_MEMORY_HOST || memory > DISC_RAL_MEMORY_MANAGED)
    throwError(DISC_RAL_ERROR_FAILED, "unknown kind of memory ", memory);
  if (bytes < 0)
    throwError(DISC_RAL_ERROR_OUT_OF_MEMORY,
               "cannot allocate a buffer whose shape is negative or whose size "
               "overflows");
  if (alignment < 0 || (alignment & (alignment - 1)))
    throwError(DISC_RAL_ERROR_FAILED, "alignment ", alignment,
               " is not a power of two");
  if (offer.data)
    if (void *lent = takeOffer(memory, bytes, alignment))
      return lent;
  // Queued work may still use the block, so it must not be dropped.
  allocations.makeRoom();
  Ref<Block> block =
      stream->allocate(memory, std::min<uint64_t>(bytes, SIZE_MAX),
                       std::min<uint64_t>(alignment, SIZE_MAX));
  void *data = block->data;
  allocations.insert(std::move(block));
  return data;
}

void *Execution::take(int32_t memory, const View &source, void *allocated) {
  if (!source.isRepresentable())
    throwError(DISC_RAL_ERROR_FAILED,
               "a handler returned a shape that is negative or too large");
  // A repeated run needs no heap, at any usual rank.
  int64_t few[16];
  std::vector<int64_t> many(size_t(source.rank) > std::size(few) ? source.rank
                                                                 : 0);
  int64_t *strides = many.empty() ? few : many.data();
  int64_t count = computeDenseStrides(source.rank, source.sizes, strides);

  Ref<Block> block = allocated ? allocations.find(allocated) : Ref<Block>();
  bool fits = block && source.data == block->data &&
              (block->memory == memory ||
               module->getCode().device == DISC_RAL_DEVICE_CPU);
  for (int64_t axis = 0; axis < source.rank; ++axis)
    fits &= source.sizes[axis] == 1 || source.strides[axis] == strides[axis];
  if (fits)
    return allocated;

  View dense = source;
  dense.strides = strides;
  dense.data =
      static_cast<char *>(allocate(memory, count * source.elementBytes, 0));
  stream->copy(dense, source);
  if (block) {
    block = {};
    deallocate(allocated);
  }
  return dense.data;
}

int32_t Execution::findInput(const void *allocated) const {
  for (size_t index = 0; index < inputs.size(); ++index)
    if (inputs[index].isMemRef() && inputs[index].data == allocated)
      return index;
  return -1;
}

bool Execution::isForeign(const void *allocated) const {
  return (module->getDescriptor().flags & DISC_RAL_MODULE_FOREIGN_MEMORY) &&
         reinterpret_cast<uintptr_t>(allocated) != globalMarker &&
         !module->getContext().getHostPool().isCached(allocated) &&
         std::none_of(results.begin(), results.end(),
                      [&](const Ref<Result> &result) {
                        return result && result->block &&
                               result->block->data == allocated;
                      });
}

void Execution::adopt(void *allocated) {
  bool isOnStack =
      allocated >= __builtin_frame_address(0) && allocated < stackTop;
  Dl_info library;
  // The functions that older bundles call may keep what they return.
  if (allocated && isForeign(allocated) && !isOnStack &&
      module->getDescriptor().abi_version >= 3 && !dladdr(allocated, &library))
    adopted.push_back(allocated);
}

void Execution::deallocate(void *allocated) {
  adopted.erase(std::remove(adopted.begin(), adopted.end(), allocated),
                adopted.end());
  if (Ref<Block> block = allocations.remove(allocated))
    return stream->deallocate(allocated, std::move(block));
  if (!entry)
    throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "the execution is not running");
  if (returnLoan(allocated))
    return;
  if (int32_t index = findInput(allocated); index >= 0)
    throwError(DISC_RAL_ERROR_FAILED, "cannot deallocate argument ", index,
               " of '", entry->name, "': the caller owns it");

  if (!isForeign(allocated))
    throwError(DISC_RAL_ERROR_FAILED,
               "cannot deallocate a buffer that was deallocated already, or "
               "that this execution did not allocate");
  stream->deallocate(allocated, {});
  std::free(allocated);
}
