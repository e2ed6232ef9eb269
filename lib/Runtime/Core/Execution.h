//===- Execution.h - One call of an entry at a time -------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_EXECUTION_H
#define DISC_RAL_RUNTIME_CORE_EXECUTION_H

#include "Core/BlockTable.h"
#include "Core/Error.h"
#include "Core/Module.h"
#include "Core/Output.h"
#include "Core/Result.h"

#include <functional>

struct disc_ral_execution_t {
  disc_ral_execution_head_t head;
};

namespace disc_ral::runtime {

/// Stands between one execution and what serves its calls.
class Interposer {
public:
  virtual ~Interposer() = default;
  /// Takes the place of the module's table.
  virtual const disc_ral_slot_t *getSlots() const = 0;
  /// For a name outside that table, which `slot` serves.
  virtual int32_t callByName(const char *name, disc_ral_slot_t slot,
                             void **args) = 0;
};

/// The operands of DISC_RAL_CALL_EXPECT_RESULT and DISC_RAL_CALL_EXPECT_COPY.
struct Expectation {
  uint32_t entry;
  int64_t index, alignment, rank;
  const int64_t *sizes;
};

/// Keeps its buffers between runs, so that a repeated run needs no heap.
class Execution : public disc_ral_execution_t {
public:
  /// `givenStream` is the caller's `CUstream`, or null.
  Execution(Module &module, void *givenStream);

  static Execution &from(disc_ral_execution_t *execution) {
    return *static_cast<Execution *>(execution);
  }

  /// `into` has one output for each result, or is null.
  void run(uint32_t entryIndex, const disc_ral_value_t *values, uint32_t count,
           Completion how, const StructArray<disc_ral_value_t> *into = nullptr);
  void wait();
  Result *getResult(uint32_t index) const {
    return index < numResults ? results[index].get() : nullptr;
  }

  /// Between runs; null for none.
  void setInterposer(std::unique_ptr<Interposer> replacement);

  /// Called before a run's second launch. It throws to stop the run, or says
  /// after how many more launches it wants to be called again.
  using Poll = std::function<uint64_t()>;
  void setPoll(Poll replacement) { poll = std::move(replacement); }
  void countLaunch() {
    if (__builtin_expect(--untilPoll == 0, 0))
      untilPoll = poll();
  }

  bool isRunning() const { return entry != nullptr; }
  /// The run's first failure so far.
  const std::optional<Error> &getError() const { return error; }

  Module &getModule() const { return *module; }
  Stream &getStream() const { return *stream; }
  const disc_ral_kernel_t &getKernel(int32_t index) const {
    if (uint32_t(index) >= kernels.size())
      throwError(DISC_RAL_ERROR_FAILED, "the module has no kernel ",
                 int32_t(index));
    return kernels[index];
  }

  /// Whether `name` lies in the module's name table.
  bool ownsName(const char *name) const {
    return reinterpret_cast<uintptr_t>(name) - names < namesBytes;
  }

  void *allocate(int32_t memory, int64_t bytes, int64_t alignment);
  void deallocate(void *allocated);
  /// These offer the caller's array to the next allocation, if it can serve.
  void expectResult(const Expectation &expected);
  void expectCopy(const Expectation &expected);
  /// Returns an allocation in `memory` with `source`'s elements, row-major. If
  /// `allocated` is an allocation, it is either that one or freed.
  void *take(int32_t memory, const View &source, void *allocated);
  /// The running entry's allocation that starts at `allocated`, or null.
  Ref<Block> findAllocation(const void *allocated) const {
    return allocations.find(allocated);
  }
  /// The output that the program has as the allocation `allocated`, or null.
  const Output *findLentOutput(const void *allocated) const;
  void *getGlobal(int32_t index);
  void setDevice(int32_t ordinal);
  void receiveInput(int64_t index, ValueType type, void *slot);
  /// `fields` points at the scalar's address, or at those of a descriptor's
  /// fields.
  void sendOutput(int64_t index, ValueType type, void **fields);

  /// Records the failure if it is the first. Returns a non-zero status.
  int32_t fail(Error failure) noexcept;

  /// Runs `body` for generated code or a handler, and returns a status.
  template <typename Body>
  int32_t guard(Body &&body) noexcept {
    try {
      body();
      return 0;
    } catch (...) {
      return fail(currentError());
    }
  }

private:
  static int32_t callByName(disc_ral_execution_t *execution, const char *name,
                            void **args);
  static int32_t callFailed(disc_ral_execution_t *execution, const char *name,
                            const char *location, int32_t status);

  void checkNotRunning() const;
  void bindInputs(const disc_ral_value_t *values, uint32_t count);
  void bindOutputs(const StructArray<disc_ral_value_t> &values);
  /// Returns the array on offer if it can be this allocation, or else null.
  void *takeOffer(int32_t memory, int64_t bytes, int64_t alignment);
  /// Whether `allocated` is the caller's, and so must not be freed.
  bool returnLoan(const void *allocated);
  void fillOutputs();
  /// Returns whether it had to copy.
  bool fill(const Output &output, Result &result);
  void clearResults();
  void moveTo(const Residence &target, void *givenStream = nullptr);
  void callEntry();
  /// The index of the memref input that is `allocated`, or -1.
  int32_t findInput(const void *allocated) const;
  /// Whether `allocated`, which is no live allocation, may be from `malloc`.
  bool isForeign(const void *allocated) const;
  /// Has the run's end free what an external function made for a result.
  void adopt(void *allocated);
  void copyOut(Result &result);
  void moveResultsToHost();
  void leaveResultsInPlace();
  const char *findTieToDevice() const;

  Ref<Module> module;
  uintptr_t names;
  uint32_t namesBytes;
  StructArray<disc_ral_kernel_t> kernels;
  /// By GPU ordinal.
  std::map<int32_t, std::unique_ptr<Stream>> streams;
  /// Where the run is now, or where the last one ended.
  const Residence *residence = nullptr;
  Stream *stream = nullptr;

  /// Null between runs.
  const disc_ral_entry_t *entry = nullptr;
  uint32_t runningIndex = 0;
  Completion completion = Completion::Wait;
  bool hasGlobal = false;
  std::vector<Input> inputs;
  /// Only the first `numOutputs` are this run's.
  std::vector<Output> outputs;
  uint32_t numOutputs = 0;
  /// An output or an input that the next allocation may be.
  struct Offer {
    char *data = nullptr;
    int64_t bytes = 0;
    int32_t memory = DISC_RAL_MEMORY_HOST;
    bool *isLent = nullptr;
  } offer;
  BlockTable allocations;
  std::vector<void *> adopted;
  /// The entry's allocas lie below this.
  const void *stackTop = nullptr;
  std::vector<Ref<Result>> results;
  uint32_t numResults = 0;
  std::optional<Error> error;
  std::unique_ptr<Interposer> interposer;
  uint64_t untilPoll = UINT64_MAX;
  Poll poll;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_EXECUTION_H
