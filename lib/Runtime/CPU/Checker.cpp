//===- Checker.cpp - Runs a kernel that has checks ------------------------===//

#include "CPU/Checker.h"
#include "Core/Execution.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>

using namespace disc_ral::runtime;

static constexpr disc_ral_bounds_t unknownBuffer = {0, UINT64_MAX};

static disc_ral_bounds_t findBuffer(const void *allocated,
                                    const Execution &execution,
                                    const std::vector<Input> *inputs) {
  uint64_t address = reinterpret_cast<uintptr_t>(allocated);
  if (Ref<Block> block = execution.findAllocation(allocated))
    return {address, address + block->bytes};
  if (const Output *output = execution.findLentOutput(allocated))
    return {output->range.begin, output->range.end};
  if (!inputs)
    return unknownBuffer;

  // Several inputs may be views that start at one address.
  std::optional<disc_ral_bounds_t> hull;
  for (const Input &input : *inputs) {
    if (!input.isMemRef() || input.data != allocated)
      continue;
    ByteRange range = input.viewAt(input.data).range();
    disc_ral_bounds_t own{range.begin, range.end};
    hull = hull ? disc_ral_bounds_t{std::min(hull->begin, own.begin),
                                    std::max(hull->end, own.end)}
                : own;
  }
  return hull.value_or(unknownBuffer);
}

Checker::Checker(const Launch &launch, const std::vector<Input> *inputs,
                 void *scratch, int64_t scratchBytes)
    : disc_ral_cpu_checks_t{sizeof(disc_ral_cpu_checks_t),
                            0,
                            nullptr,
                            nullptr,
                            onFault,
                            onAccess,
                            onArrive,
                            onLeave,
                            onProceed},
      launch(launch), scratch(scratch), scratchBytes(scratchBytes),
      buffers(launch.kernel->num_parameters, unknownBuffer),
      threads(launch.block[0] * launch.block[1] * launch.block[2]) {
  for (size_t i = 0; i < buffers.size(); ++i)
    if (launch.kernel->parameters[i] == DISC_RAL_PARAMETER_POINTER)
      buffers[i] = findBuffer(*static_cast<void **>(launch.parameters[i]),
                              *launch.execution, inputs);
  bounds = buffers.data();
}

void Checker::runBlock(const disc_ral_cpu_launch_t &running, int64_t index) {
  block = index;
  passed = waiting = missing = 0;
  std::fill(threads.begin(), threads.end(), Thread());
  races.synchronize();
  if (setjmp(exit) != 0)
    throw Error(std::move(*error));
  launch.kernel->run(&running, index, index + 1, scratch);
}

template <typename Body>
void Checker::serve(const disc_ral_cpu_launch_t *running, Body body) {
  Checker &self = *static_cast<Checker *>(
      const_cast<disc_ral_cpu_checks_t *>(running->checks));
  try {
    return body(self);
  } catch (...) {
    self.error = currentError();
  }
  std::longjmp(self.exit, 1);
}

static std::string describePosition(int64_t index, const int64_t *sizes) {
  return concat("(", index % sizes[0], ", ", index / sizes[0] % sizes[1], ", ",
                index / sizes[0] / sizes[1], ")");
}

static std::string describePlace(const char *location) {
  return location ? concat(" at ", location) : "";
}

void Checker::report(int32_t thread, const char *location,
                     const std::string &text) const {
  throwKernelFailure(*launch.kernel,
                     concat("block ", describePosition(block, launch.grid),
                            ", thread ", describePosition(thread, launch.block),
                            ": ", text)
                         .c_str(),
                     location ? location : launch.kernel->location);
}

void Checker::onFault(const disc_ral_cpu_launch_t *running, int32_t thread,
                      const char *location, const char *format, ...) {
  char text[2 * FILENAME_MAX];
  va_list values;
  va_start(values, format);
  std::vsnprintf(text, sizeof(text), format, values);
  va_end(values);
  serve(running, [&](Checker &self) { self.report(thread, location, text); });
}

void Checker::onAccess(const disc_ral_cpu_launch_t *running, int32_t thread,
                       const char *location, int32_t kind, uint64_t address,
                       uint64_t bytes, const void *value) {
  serve(running, [&](Checker &self) {
    // All workgroup memory is in the scratch, and threads share nothing else
    // that is.
    uint64_t offset = address - reinterpret_cast<uintptr_t>(self.scratch);
    if (offset >= self.scratchBytes)
      return;
    std::optional<RaceDetector::Access> other =
        self.races.add({kind, thread, location}, offset, bytes,
                       static_cast<const unsigned char *>(value));
    if (!other)
      return;
    const char *names[] = {"load", "store", "atomic"};
    self.report(thread, location,
                concat("race on workgroup memory: no barrier separates this ",
                       names[kind], " from the ", names[other->kind],
                       " by thread ",
                       describePosition(other->thread, self.launch.block),
                       describePlace(other->location)));
  });
}

void Checker::requirePresent(int32_t thread, const char *location,
                             const char *what) const {
  if (const std::optional<Barrier> &barrier = threads[thread].missed)
    report(thread, barrier->location,
           concat("divergent barrier: only ", barrier->arrived, " of ",
                  threads.size(), " threads reach it, and this one goes on to ",
                  what, describePlace(location)));
}

void Checker::onArrive(const disc_ral_cpu_launch_t *running, int32_t thread,
                       const char *location) {
  serve(running, [&](Checker &self) {
    self.requirePresent(thread, location, "the barrier");
    ++self.threads[thread].arrivals;
    ++self.waiting;
  });
}

void Checker::onLeave(const disc_ral_cpu_launch_t *running, int32_t thread,
                      const char *location) {
  serve(running, [&](Checker &self) {
    // When the first thread leaves, all that will come have.
    if (self.threads[thread].arrivals == self.passed)
      return;
    ++self.passed;
    for (Thread &other : self.threads)
      if (other.arrivals != self.passed && !other.missed)
        other.missed = Barrier{location, self.waiting};
    self.missing = self.threads.size() - self.waiting;
    self.waiting = 0;
    self.races.synchronize();
  });
}

void Checker::onProceed(const disc_ral_cpu_launch_t *running, int32_t thread,
                        const char *location) {
  serve(running, [&](Checker &self) {
    self.requirePresent(thread, location, "the op");
  });
}
