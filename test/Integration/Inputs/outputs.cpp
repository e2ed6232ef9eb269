//===- outputs.cpp - Runs outputs.mlir into the caller's arrays -----------===//
//
// It counts allocations with an allocator of its own, and copies with an
// observer or with the stand-in's counters. It prints only what goes wrong.
//
//===----------------------------------------------------------------------===//

#include "disc-ral-c/observer.h"
#include "disc-ral/Runtime/Runtime.h"

#ifdef ON_CUDA
#include "../../Conformance/Driver/Application.h"
#include "StandIn.h"
#endif

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

using namespace disc_ral;
using Floats = std::vector<float>;

static bool hasFailed = false;
static long allocations = 0;

#define EXPECT(holds) expect(holds, __LINE__)
static void expect(bool holds, int line) {
  if (!holds)
    std::printf("line %d fails\n", line);
  hasFailed |= !holds;
}

static bool failsWith(const std::function<void()> &body, const char *text) {
  try {
    body();
    return false;
  } catch (const Error &error) {
    bool matches = std::string(error.what()).find(text) != std::string::npos;
    if (!matches)
      std::puts(error.what());
    return matches;
  }
}

#ifdef ON_CUDA
static constexpr int32_t kernelMemory = DISC_RAL_MEMORY_DEVICE;
static test::Application *application;

static void *allocate(int32_t memory, size_t bytes, size_t alignment) {
  CUdeviceptr address = 0;
  if (memory == DISC_RAL_MEMORY_HOST)
    return std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
  test::require(memory == DISC_RAL_MEMORY_DEVICE
                    ? cuMemAlloc(&address, bytes)
                    : cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL));
  return reinterpret_cast<void *>(address);
}
static void release(int32_t memory, void *data) {
  if (memory == DISC_RAL_MEMORY_HOST)
    return std::free(data);
  cuMemFree(test::addressOf(data));
}
static void copy(void *to, const void *from, size_t bytes) {
  test::require(cuMemcpyAsync(test::addressOf(to), test::addressOf(from), bytes,
                              application->stream));
  test::require(cuStreamSynchronize(application->stream));
}
static long countCopies() {
  return disc_ral_standin_count("cuMemcpyAsync") +
         disc_ral_standin_count("cuMemcpy2DAsync") +
         disc_ral_standin_count("cuStreamSynchronize");
}
#else
static constexpr int32_t kernelMemory = DISC_RAL_MEMORY_HOST;
static long copies = 0;

static void *allocate(int32_t, size_t bytes, size_t alignment) {
  return std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
}
static void release(int32_t, void *data) { std::free(data); }
static void copy(void *to, const void *from, size_t bytes) {
  std::copy_n(static_cast<const char *>(from), bytes, static_cast<char *>(to));
}
static long countCopies() { return copies; }
#endif

namespace {
/// Floats that start `skew` elements into a buffer, with a guard at each end.
class Array {
public:
  explicit Array(const Floats &values, int skew = 4,
                 int32_t memory = kernelMemory)
      : sizes{int64_t(values.size())}, skew(skew), memory(memory) {
    Floats all(skew, guard);
    all.insert(all.end(), values.begin(), values.end());
    all.resize(all.size() + 16, guard);
    base = static_cast<float *>(allocate(memory, all.size() * 4, 256));
    copy(base, all.data(), all.size() * 4);
  }
  Array(const Array &) = delete;
  ~Array() { release(memory, base); }

  disc_ral_value_t flat() const { return describe(1, sizes); }
  disc_ral_value_t rows(int64_t count) {
    sizes[1] = count;
    sizes[2] = sizes[0] / count;
    return describe(2, sizes + 1);
  }
  bool holds(Floats expected) const {
    expected.insert(expected.begin(), skew, guard);
    expected.resize(expected.size() + 16, guard);
    Floats all(skew + sizes[0] + 16);
    copy(all.data(), base, all.size() * 4);
    return all == expected;
  }

private:
  disc_ral_value_t describe(int32_t rank, const int64_t *shape) const {
    return {sizeof(disc_ral_value_t),
            DISC_RAL_F32,
            rank,
            base + skew,
            shape,
            nullptr,
            nullptr,
            memory};
  }

  static constexpr float guard = -77;
  int64_t sizes[3];
  int skew;
  int32_t memory;
  float *base;
};
} // namespace

/// Whether `body` allocates nothing, copies nothing, and never waits.
static bool isFree(const std::function<void()> &body) {
  long before = allocations + countCopies();
  body();
  return allocations + countCopies() == before;
}

static Floats make(int count, const std::function<float(float)> &element) {
  Floats values(count);
  for (int i = 0; i < count; ++i)
    values[i] = element(i);
  return values;
}

static void checkResults(const Module &module, Execution &execution) {
  uint32_t sums = module.findEntry("sums");
  EXPECT(module.inputName(sums, 1) == std::string("y"));
  EXPECT(module.resultName(sums, 0) == std::string("sum"));
  EXPECT(!module.inputName(sums, 2) && !module.resultName(sums, 2));
  // With and without whole vectors, and with NumPy's alignment and with less.
  for (int count : {24, 21}) {
    for (int skew : {4, 1}) {
      Array x(make(count, [](float i) { return i; })), y(Floats(count, 2));
      Array sum(Floats(count), skew), product(Floats(count), skew);
      EXPECT(isFree([&] {
               execution.enqueueInto(sums, outputs(sum.rows(3), product.flat()),
                                     x.rows(3), y.rows(3));
             }) == (skew == 4));
      EXPECT(execution.result(1).value().data == product.flat().data);
      EXPECT(execution.result(1).value().memory == kernelMemory);
      EXPECT(sum.holds(make(count, [](float i) { return i + 2; })));
      EXPECT(product.holds(make(count, [](float i) { return 2 * i + 4; })));
      execution.wait();
    }
  }

  Array x({1, 2, 3, 4, 5, 6}), y(Floats(6, 2)), out(Floats(6, 0));
  EXPECT(failsWith(
      [&] {
        execution.runInto(sums, outputs(out.rows(3), nullptr), x.rows(2),
                          y.rows(2));
      },
      "result 0 ('sum') of 'sums': expected memref<2x3xf32> for these "
      "arguments, got memref<3x2xf32>"));
  EXPECT(failsWith(
      [&] {
        execution.runInto(sums, outputs(nullptr, out.rows(3)), x.rows(2),
                          y.rows(2));
      },
      "result 1 ('flat product') of 'sums': expected memref<?xf32>, got "
      "memref<3x2xf32>"));
  EXPECT(out.holds(Floats(6, 0)));
  // The second result is computed from the first, and from `y`.
  execution.runInto(sums, outputs(y.rows(2), out.flat()), x.rows(2), y.rows(2));
  EXPECT(y.holds({3, 4, 5, 6, 7, 8}) && out.holds({6, 8, 10, 12, 14, 16}));

  Floats onHost(3);
  auto hostView = MemRef<float, 1>::dense(onHost.data(), {3});
  execution.runInto(module.findEntry("count"), outputs(hostView), int64_t(3));
  EXPECT((onHost == Floats{0, 1, 2}));

  Array counted(Floats(3, 7), 64);
  int64_t size = 0;
  EXPECT(isFree([&] {
    execution.enqueueInto(module.findEntry("count_and_size"),
                          outputs(&size, counted.flat()), int64_t(3));
  }));
  EXPECT(size == 3 && counted.holds({0, 1, 2}));

  for (int32_t memory : {int32_t(DISC_RAL_MEMORY_MANAGED), kernelMemory}) {
    Array shared(Floats(3, 0), 64, memory);
    long before = allocations;
    execution.runInto(module.findEntry("count_from_nine"),
                      outputs(shared.flat()), int64_t(3));
    EXPECT((allocations == before) == (memory != DISC_RAL_MEMORY_DEVICE));
    EXPECT(shared.holds({9, 10, 11}));
  }

#ifdef ON_CUDA
  EXPECT(failsWith(
      [&] {
        execution.enqueueInto(module.findEntry("count"), outputs(hostView),
                              int64_t(3));
      },
      "result 0 of 'count': cannot enqueue: its output is in host memory"));
  // The second output is copied, within the graph.
  Array sum(Floats(6, 0), 4, DISC_RAL_MEMORY_MANAGED), product(Floats(6, 0), 1);
  long before = allocations;
  CUgraphExec graph = application->capture([&] {
    execution.enqueueInto(sums, outputs(sum.rows(2), product.flat()), x.rows(2),
                          y.rows(2));
  });
  EXPECT(allocations == before + 1 && sum.holds(Floats(6, 0)));
  test::require(cuGraphLaunch(graph, application->stream));
  EXPECT(sum.holds({4, 6, 8, 10, 12, 14}));
  EXPECT(product.holds({12, 24, 40, 60, 84, 112}));
#endif
}

static void checkDestinations(const Module &module, Execution &execution) {
  uint32_t twice = module.findEntry("double");
  Array x({1, 2, 3, 4, 5, 6, 7, 8}), shorter(Floats(7, 0));
  Floats doubled = make(8, [](float i) { return 2 * i + 2; });
  for (int skew : {4, 1}) {
    Array out(Floats(8, 0), skew);
    EXPECT(isFree([&] { execution.enqueue(twice, x.flat(), out.flat()); }) ==
           (skew == 4));
    EXPECT(out.holds(doubled));
  }
  EXPECT(failsWith([&] { execution.run(twice, x.flat(), shorter.flat()); },
                   "outputs.mlir:15:3: assertion failed"));
  uint32_t inTensor = module.findEntry("double_tensor");
  EXPECT(failsWith([&] { execution.run(inTensor, x.flat(), shorter.flat()); },
                   "outputs.mlir:21:13: assertion failed"));
  EXPECT(shorter.holds(Floats(7, 0)));

  Array out(Floats(8, 0)), other(Floats(8, 3));
  EXPECT(isFree([&] {
    execution.enqueueInto(inTensor, outputs(out.flat()), x.flat(),
                          other.flat());
  }));
  EXPECT(out.holds(doubled) && other.holds(Floats(8, 3)));

  uint32_t reverse = module.findEntry("reverse");
  Floats reversed = make(8, [](float i) { return 8 - i; });
  EXPECT(isFree([&] { execution.enqueue(reverse, x.flat(), out.flat()); }));
  EXPECT(out.holds(reversed));
  execution.run(reverse, x.flat(), x.flat());
  EXPECT(x.holds(reversed));
}

int main(int, char **argv) {
  disc_ral_allocator_t counting = {
      sizeof(counting), 7, nullptr,
      [](void *, int32_t memory, size_t bytes, size_t alignment) {
        ++allocations;
        return allocate(memory, bytes, alignment);
      },
      [](void *, int32_t memory, void *data, size_t) {
        release(memory, data);
      }};
#ifdef ON_CUDA
  test::Application own;
  application = &own;
  disc_ral_context_options_t options = own.getOptions();
  void *stream = own.stream;
#else
  disc_ral_context_options_t options = Context::optionsFor(DISC_RAL_DEVICE_CPU);
  void *stream = nullptr;
#endif
  options.allocator = &counting;
  Module module(Context(options), argv[1]);
  for (auto checks : {checkResults, checkDestinations}) {
    Execution execution(module, stream);
#ifndef ON_CUDA
    disc_ral_observer_t observer = {
        sizeof(observer), nullptr, nullptr,
        [](void *, disc_ral_execution_t *, const disc_ral_event_t *event) {
          copies += event->kind == DISC_RAL_EVENT_COPY;
          return 0;
        }};
    check(disc_ral_execution_observe(execution.get(), &observer));
#endif
    checks(module, execution);
  }
  return hasFailed;
}
