//===- Observation.cpp - Serves an observed execution's calls -------------===//
//
// The execution gets a slot table of its own, in which each call that the
// observer hears of goes through `Observation::serve`.
//
//===----------------------------------------------------------------------===//

#include "Core/Builtins.h"
#include "Core/Execution.h"
#include "Observe/Values.h"
#include "disc-ral-c/observer.h"

#include <algorithm>
#include <ctime>

using namespace disc_ral::runtime;

static int64_t now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * int64_t(1'000'000'000) + time.tv_nsec;
}

/// Nothing for an old bundle, or for types that call names cannot spell.
static std::optional<Signature> signatureOf(const disc_ral_kernel_t &kernel) {
  const char *text = laterField(kernel, &disc_ral_kernel_t::signature);
  if (!text)
    return std::nullopt;
  std::optional<Signature> types = parseSignature(text);
  if (types && countFields(*types) != kernel.num_parameters)
    return std::nullopt;
  return types;
}

namespace {
class Observation;

/// What one call name stands for.
struct Callee {
  Callee(Observation &owner, const char *name, disc_ral_slot_t slot);

  Observation *owner;
  const char *name;
  disc_ral_slot_t slot;
  /// DISC_RAL_EVENT_*, or zero for a call that is not observed.
  int32_t kind = 0;
  bool hasClusters = false;
  std::optional<Signature> operands, results;
};

class Observation final : public Interposer {
public:
  Observation(Execution &execution, const disc_ral_observer_t &observer);

  const disc_ral_slot_t *getSlots() const override { return slots.data(); }
  int32_t callByName(const char *name, disc_ral_slot_t slot,
                     void **args) override;

private:
  static int32_t serve(disc_ral_execution_t *, void *callee, void **args);
  int32_t observe(const Callee &callee, const char *location, void **args);
  void describe(const Callee &callee, void **args, disc_ral_event_t &event);
  int32_t callAndWait(const Callee &callee, void **args,
                      disc_ral_event_t &event);
  int32_t tell(decltype(disc_ral_observer_t::before) callback,
               const disc_ral_event_t &event);

  Execution &execution;
  disc_ral_observer_t observer;
  std::vector<disc_ral_slot_t> slots;
  std::vector<Callee> callees;
  std::vector<std::optional<Signature>> kernelSignatures;
  Values operands, results;
  bool isInCall = false;
};
} // namespace

Callee::Callee(Observation &owner, const char *name, disc_ral_slot_t slot)
    : owner(&owner), name(name), slot(slot) {
  CallName parts = *CallName::parse(name);
  std::string canonical = parts.canonical();
  hasClusters = canonical == DISC_RAL_CALL_LAUNCH_CLUSTERS;
  if (hasClusters || canonical == DISC_RAL_CALL_LAUNCH)
    kind = DISC_RAL_EVENT_LAUNCH;
  else if (canonical == DISC_RAL_CALL_COPY ||
           canonical == DISC_RAL_CALL_COPY_HOST)
    kind = DISC_RAL_EVENT_COPY;
  else if (canonical == DISC_RAL_CALL_FILL)
    kind = DISC_RAL_EVENT_FILL;
  if (findBuiltin(parts))
    return;

  kind = DISC_RAL_EVENT_DISPATCH;
  operands = parseSignature(parts.inputs);
  results = parseSignature(parts.outputs);
  if (!operands || operands->empty() || !results)
    operands = results = std::nullopt;
  else
    operands->erase(operands->begin());
}

Observation::Observation(Execution &execution,
                         const disc_ral_observer_t &observer)
    : execution(execution), observer(observer) {
  const Module &module = execution.getModule();
  const disc_ral_device_code_t &code = module.getCode();
  slots.assign(module.getSlots(),
               module.getSlots() + module.getDescriptor().num_names);
  // The slots point into it.
  callees.reserve(code.num_imports);
  for (const disc_ral_import_t &import :
       StructArray(code.imports, code.num_imports)) {
    Callee &callee = callees.emplace_back(*this, import.name,
                                          module.getSlots()[import.index]);
    if (callee.kind)
      slots[import.index] = {serve, &callee};
  }
  for (const disc_ral_kernel_t &kernel : module.getKernels())
    kernelSignatures.push_back(signatureOf(kernel));
}

int32_t Observation::serve(disc_ral_execution_t *, void *data, void **args) {
  const Callee &callee = *static_cast<Callee *>(data);
  return callee.owner->observe(callee, static_cast<const char *>(args[-1]),
                               args);
}

int32_t Observation::callByName(const char *name, disc_ral_slot_t slot,
                                void **args) {
  std::optional<Callee> callee;
  if (int32_t status =
          execution.guard([&] { callee.emplace(*this, name, slot); }))
    return status;
  return observe(*callee, nullptr, args);
}

int32_t Observation::observe(const Callee &callee, const char *location,
                             void **args) {
  if (!callee.kind || isInCall ||
      (callee.kind == DISC_RAL_EVENT_COPY && copiesToItself(args)))
    return callee.slot.function(&execution, callee.slot.user_data, args);

  disc_ral_event_t event = {};
  event.struct_size = sizeof(event);
  event.location = location;
  isInCall = true;
  int32_t status = execution.guard([&] {
    execution.getStream().wait();
    describe(callee, args, event);
  });
  if (!status)
    status = tell(observer.before, event);
  if (!status) {
    status = callAndWait(callee, args, event);
    int32_t verdict = tell(observer.after, event);
    status = status ? status : verdict;
  }
  isInCall = false;
  return status;
}

void Observation::describe(const Callee &callee, void **args,
                           disc_ral_event_t &event) {
  event.kind = callee.kind;
  event.name = callee.name;
  const std::optional<Signature> *types = &callee.operands;
  void **fields = args + 1;
  if (callee.kind == DISC_RAL_EVENT_LAUNCH) {
    Launch launch = readLaunch(execution, args, callee.hasClusters);
    event.name = launch.kernel->name;
    event.kernel = launch.kernel;
    std::copy_n(launch.grid, 3, event.grid);
    std::copy_n(launch.block, 3, event.block);
    std::copy_n(launch.cluster, 3, event.cluster);
    event.dynamic_shared_bytes = launch.sharedBytes;
    types = &kernelSignatures[launch.kernelIndex];
    fields = launch.parameters;
  } else if (callee.kind != DISC_RAL_EVENT_DISPATCH) {
    return;
  }
  event.num_operands = *types ? int32_t((*types)->size()) : -1;
  if (!*types)
    return;
  operands.readOperands(**types, fields, execution.getStream());
  event.operands = operands.data();
}

int32_t Observation::callAndWait(const Callee &callee, void **args,
                                 disc_ral_event_t &event) {
  Stream &stream = execution.getStream();
  bool isLaunch = callee.kind == DISC_RAL_EVENT_LAUNCH;
  std::optional<int64_t> onDevice;
  int32_t status = isLaunch ? execution.guard([&] { stream.startTimer(); }) : 0;
  event.start_ns = now();
  if (!status)
    status = callee.slot.function(&execution, callee.slot.user_data, args);
  if (!status)
    status = execution.guard([&] {
      if (isLaunch)
        onDevice = stream.stopTimer();
      stream.wait();
    });
  event.duration_ns = onDevice ? *onDevice : now() - event.start_ns;

  if (!status && callee.results)
    status = execution.guard([&] {
      results.readResults(*callee.results,
                          args + 1 + countFields(*callee.operands), stream);
      event.results = results.data();
      event.num_results = callee.results->size();
    });
  if (status)
    event.failure = execution.getError()
                        ? execution.getError()->message.c_str()
                        : "the handler returned a status other than zero";
  return status;
}

int32_t Observation::tell(decltype(disc_ral_observer_t::before) callback,
                          const disc_ral_event_t &event) {
  return execution.guard([&] {
    if (int32_t status =
            callback ? callback(observer.user_data, &execution, &event) : 0)
      throwError(DISC_RAL_ERROR_FAILED,
                 "the observer stopped the run with status ", status);
  });
}

disc_ral_error_t *
disc_ral_execution_observe(disc_ral_execution_t *execution,
                           const disc_ral_observer_t *observer) {
  return catchErrors([&] {
    if (!execution)
      throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "'execution' is null");
    if (observer && observer->struct_size < sizeof(*observer))
      throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
                 "the observer's struct_size is not set");
    Execution &self = Execution::from(execution);
    self.setInterposer(observer ? std::make_unique<Observation>(self, *observer)
                                : nullptr);
  });
}

disc_ral_error_t *disc_ral_execution_read(disc_ral_execution_t *execution,
                                          void *to, const void *from,
                                          size_t bytes) {
  return catchErrors([&] {
    if (!execution || !Execution::from(execution).isRunning())
      throwError(DISC_RAL_ERROR_INVALID_ARGUMENT,
                 "the execution is not running");
    if (bytes && (!to || !from))
      throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, "an address is null");
    Execution::from(execution).getStream().copy(
        View::ofBytes(to, bytes),
        View::ofBytes(const_cast<void *>(from), bytes));
  });
}
