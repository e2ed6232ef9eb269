//===- AllocationTest.cpp - Each allocation fails in turn -----------------===//
//
// A scenario is a list of calls of the C API. One that fails must say that
// memory ran out, and succeed when it is repeated on the same objects.
//
//===----------------------------------------------------------------------===//

#include "Support/Testing.h"
#include "disc-ral-c/observer.h"

#ifdef DISC_RAL_HAS_STANDIN
#include "../../test/Conformance/Driver/Application.h"
#include "StandIn.h"
#endif

using namespace disc_ral;
using namespace disc_ral::test;
using Floats = std::vector<float>;

namespace {
/// One pass through a scenario.
struct Trial {
  /// Returns the call's error, and checks that a shortage is reported as such.
  template <typename Function, typename... Ts>
  std::string attempt(Function function, Ts... arguments) {
    detail::Owner<disc_ral_error_t, disc_ral_error_destroy> error;
    if (budget < 0) {
      error.reset(function(arguments...));
    } else {
      Shortage shortage(budget, lasts);
      error.reset(function(arguments...));
    }
    if (disc_ral_error_code(error.get()) == DISC_RAL_ERROR_OUT_OF_MEMORY)
      return "no memory";
    return disc_ral_error_message(error.get());
  }

  template <typename Function, typename... Ts>
  void operator()(Function function, Ts... arguments) {
    std::string error = attempt(function, arguments...);
    if (error == "no memory" && !std::exchange(hasFailed, true))
      error = attempt(function, arguments...);
    if (!error.empty())
      throw Error(DISC_RAL_ERROR_FAILED, error);
  }

  /// Makes an object, which is released under the shortage too.
  template <typename T, typename Function, typename... Ts>
  std::shared_ptr<T> make(void (*release)(T *), Function create,
                          Ts... arguments) {
    T *object = nullptr;
    (*this)(create, arguments..., &object);
    return {object, [this, release](T *made) {
              attempt([&] {
                release(made);
                return nullptr;
              });
            }};
  }

  long budget;
  bool lasts;
  bool hasFailed = false;
};
} // namespace

/// `atLeast` is how many allocations the scenario is known to make.
static void failEachAllocation(long atLeast,
                               const std::function<void(Trial &)> &scenario) {
  // What is made once per process is no leak.
  Trial unharmed{-1, false};
  scenario(unharmed);
  for (bool lasts : {false, true}) {
    for (long skip = 0; !::testing::Test::HasFailure(); ++skip) {
      SCOPED_TRACE(runtime::concat("after ", skip, lasts ? ", for good" : ""));
      Trial trial{skip, lasts};
      Footprint before = Footprint::measure();
      EXPECT_EQ(errorOf([&] { scenario(trial); }), "no error");
#ifdef DISC_RAL_HAS_STANDIN
      EXPECT_STREQ(disc_ral_standin_take_problems(), "");
#endif
      Footprint after = Footprint::measure();
      // The stand-in remembers the name of each function that is called.
      if (after.objects != before.objects) {
        before = after;
        trial = {skip, lasts};
        scenario(trial);
        after = Footprint::measure();
      }
      EXPECT_EQ(after.objects, before.objects);
      EXPECT_EQ(after.files, before.files);
      EXPECT_EQ(after.libraries, before.libraries);
      if (trial.budget >= 0) {
        EXPECT_GE(skip, atLeast);
        break;
      }
    }
  }
}

static Floats readResult(disc_ral_execution_t *execution, uint32_t index) {
  return elementsOf(
      Result(disc_ral_execution_result(execution, index)).memref<float, 1>());
}

static constexpr char stateName[] = "use_state___cpu___pvoid___void";

static int32_t useState(disc_ral_execution_t *execution, void *, void **) {
  if (disc_ral_context_state(
          disc_ral_execution_context(execution), "a key that needs the heap",
          [](void *) -> void * { return new int; }, nullptr,
          [](void *state) { delete static_cast<int *>(state); }))
    return 0;
  // It is how a handler says that memory ran out.
  disc_ral_execution_alloc(execution, DISC_RAL_MEMORY_HOST, -1, 0);
  return 1;
}

/// Returns the input plus two, and a global, by way of most built-in calls.
static void useEverything(Code &code) {
  auto input = code.receive<Vector>(0);
  Vector result = code.alloc({2}, DISC_RAL_CALL_ALLOC_DEVICE),
         managed = code.alloc({2}, DISC_RAL_CALL_ALLOC_MANAGED),
         pinned = code.alloc({2});
  code.callOnView(DISC_RAL_CALL_HOST_REGISTER, pinned);
  code.copy(pinned, input);
  code.async({code.async({}, [&] { code.launch(2, pinned.data()); })},
             [&] { code.copy(managed, pinned); });
  code.launch(2, managed.data());
  code.copy(result, managed);
  code.dealloc(managed.allocated);
  // The table of allocations grows while freed memory is taken again.
  for (int index = 0; index < 10; ++index) {
    Vector scratch = code.alloc({2}, DISC_RAL_CALL_ALLOC_DEVICE);
    code.fill(scratch, 0.0f);
    code.dealloc(scratch.allocated);
    code.allocBytes(8);
    code.fill(code.alloc({2}, DISC_RAL_CALL_ALLOC_DEVICE), 0.0f);
  }
  code.call(stateName);
  code.call("use_state______pvoid___void");
  int64_t number = 7;
  code.call(DISC_RAL_CALL_PRINTF, &"%2000d"[0], &"i"[0], &number);
  float *global = nullptr;
  code.call(DISC_RAL_CALL_GET_GLOBAL, 0, Code::Slot{&global});
  code.send(0, result);
  code.send(1, Vector::dense(global, {1}));
}

TEST_P(DeviceTest, AnyAllocationOfARunMayFail) {
  static const float initial = 5;
  Program program(
      {Type::dense(DISC_RAL_F32, {2}, kernelRead)},
      {Type::dense(DISC_RAL_F32, {2}), Type::dense(DISC_RAL_F32, {1})},
      useEverything);
  program.imports = {stateName};
  program.globals = {
      {sizeof(disc_ral_global_t), DISC_RAL_MEMORY_DEVICE, 4, 4, &initial, "g"}};
  program.kernels = {addOneKernel()};
  program.kernels[0].plan = [](const disc_ral_cpu_launch_t *launch,
                               disc_ral_cpu_plan_t *plan) {
    *plan = {sizeof(*plan), launch->grid[0], 64, 100000};
  };
  const disc_ral_module_descriptor_t *descriptor = &program.build();
  auto options = Context::optionsFor(GetParam());
  options.threads = 2;
  options.print = [](void *, const char *, size_t) {};
  Floats data = {1, 2};
  Vector view = viewOf(data);
  disc_ral_value_t input = valueOf(view);
  disc_ral_observer_t observer = {sizeof(observer)};

  failEachAllocation(100, [&](Trial &call) {
    auto context =
        call.make(disc_ral_context_release, disc_ral_context_create, &options);
    call(disc_ral_context_register_handler, context.get(), stateName, useState,
         nullptr, nullptr);
    auto module =
        call.make(disc_ral_module_release, disc_ral_module_load_linked,
                  context.get(), descriptor);
    auto execution = call.make(disc_ral_execution_destroy,
                               disc_ral_execution_create, module.get());
    for (int run = 0; run < 2; ++run) {
      call(disc_ral_execution_run, execution.get(), 0, &input, 1);
      EXPECT_EQ(readResult(execution.get(), 0), (Floats{3, 4}));
      EXPECT_EQ(readResult(execution.get(), 1), Floats{5});
      call(disc_ral_execution_observe, execution.get(), &observer);
    }
    // Describing another error takes memory too.
    EXPECT_NE(
        call.attempt(disc_ral_execution_run, execution.get(), 0, &input, 0),
        "");
  });
}

TEST_F(RuntimeTest, AnyAllocationOfALoadMayFail) {
  auto options = Context::optionsFor(DISC_RAL_DEVICE_CPU);
  disc_ral_allocator_t allocator = {
      sizeof(allocator), 0, nullptr,
      [](void *, int32_t, size_t bytes, size_t) {
        return operator new(bytes, std::nothrow);
      },
      [](void *, int32_t, void *memory, size_t) { operator delete(memory); }};
  options.allocator = &allocator;
  failEachAllocation(30, [&](Trial &call) {
    auto context =
        call.make(disc_ral_context_release, disc_ral_context_create, &options);
    call(disc_ral_context_load_library, context.get(),
         DISC_RAL_HANDLER_LIBRARY);
    auto module = call.make(disc_ral_module_release, disc_ral_module_load,
                            context.get(), DISC_RAL_EXTERNAL_BUNDLE);
    auto execution = call.make(disc_ral_execution_destroy,
                               disc_ral_execution_create, module.get());
    call(disc_ral_execution_run, execution.get(), 0, nullptr, 0);
    // A run that failed may have added to the total.
    int32_t total = Result(disc_ral_execution_result(execution.get(), 0))
                        .memref<int32_t, 0>()();
    EXPECT_TRUE(total == 100 || (total == 200 && call.hasFailed)) << total;
  });
}

#ifdef DISC_RAL_HAS_STANDIN
/// Returns its input plus one, by way of a temporary on a side stream.
static void addOneAsynchronously(Code &code) {
  Vector temporary = code.alloc({1}, DISC_RAL_CALL_ALLOC_DEVICE),
         result = code.alloc({1}, DISC_RAL_CALL_ALLOC_DEVICE);
  code.async({}, [&] {
    code.copy(temporary, code.receive<Vector>(0));
    code.launch(1, temporary.data());
    code.copy(result, temporary);
    code.dealloc(temporary.allocated);
  });
  code.send(0, result);
}

/// The stand-in objects if memory is freed that a queue or a graph uses.
TEST_F(RuntimeTest, AnyAllocationOfQueuedOrCapturedWorkMayFail) {
  Program program({Type::dense(DISC_RAL_F32, {1}, kernelRead)},
                  {Type::dense(DISC_RAL_F32, {1})}, addOneAsynchronously);
  program.kernels = {addOneKernel()};
  const disc_ral_module_descriptor_t *descriptor = &program.build();
  // With no cache, what the runtime lets go of is freed at once.
  disc_ral_allocator_t allocator = {sizeof(allocator),
                                    1u << DISC_RAL_MEMORY_DEVICE, nullptr,
                                    [](void *, int32_t, size_t bytes, size_t) {
                                      CUdeviceptr address = 0;
                                      cuMemAlloc(&address, bytes);
                                      return reinterpret_cast<void *>(address);
                                    },
                                    [](void *, int32_t, void *address, size_t) {
                                      cuMemFree(addressOf(address));
                                    }};
  failEachAllocation(30, [&](Trial &call) {
    require(cuInit(0));
    Application application(1);
    disc_ral_value_t input = application.upload({4});
    auto options = application.getOptions();
    options.allocator = &allocator;
    auto context =
        call.make(disc_ral_context_release, disc_ral_context_create, &options);
    auto module =
        call.make(disc_ral_module_release, disc_ral_module_load_linked,
                  context.get(), descriptor);
    auto execution = call.make(disc_ral_execution_destroy,
                               disc_ral_execution_create_on_stream,
                               module.get(), application.stream);
    auto read = [&] {
      return application.download(*disc_ral_result_value(
          disc_ral_execution_result(execution.get(), 0)));
    };
    for (int run = 0; run < 2; ++run)
      call(disc_ral_execution_enqueue, execution.get(), 0, &input, 1);
    std::string error;
    auto capture = [&] {
      return application.capture([&] {
        error = call.attempt(disc_ral_execution_enqueue, execution.get(), 0,
                             &input, 1);
      });
    };
    CUgraphExec graph = capture();
    if (error == "no memory")
      graph = capture();
    ASSERT_EQ(error, "");
    call(disc_ral_execution_wait, execution.get());
    require(cuGraphLaunch(graph, application.stream));
    EXPECT_EQ(read(), Floats{5});
  });
}

TEST_F(RuntimeTest, AnyAllocationOfTheDriverMayFail) {
  Program program({Type::dense(DISC_RAL_F32, {1}, kernelRead)},
                  {Type::dense(DISC_RAL_F32, {1})}, [](Code &code) {
                    code.allocBytes(4, DISC_RAL_CALL_ALLOC_MANAGED);
                    addOneAsynchronously(code);
                  });
  program.kernels = {addOneKernel()};
  const disc_ral_module_descriptor_t &descriptor = program.build();
  Floats data = {4};
  for (auto [function, count] :
       {std::pair("cuMemAlloc", 3), {"cuMemAllocManaged", 1}}) {
    for (int skip = 0; skip < count; ++skip) {
      Execution execution(Module(Context(DISC_RAL_DEVICE_CUDA), descriptor));
      disc_ral_standin_fail(function, skip, CUDA_ERROR_OUT_OF_MEMORY);
      // The runtime gives up its caches and asks again.
      execution.run(0, viewOf(data));
      EXPECT_STREQ(disc_ral_standin_failed(), function);
      EXPECT_EQ(readResult(execution.get(), 0), Floats{5});
    }
  }
}
#endif
