//===- HandlerTest.cpp - Registering and calling handlers -----------------===//

#include "Support/Testing.h"

using namespace disc_ral;
using namespace disc_ral::test;

namespace {
struct HandlerTest : RuntimeTest {
  /// Loads a program that imports `name`, runs it, and returns its error.
  std::string run(const char *name, std::function<void(Code &)> body) {
    Program program({}, {}, std::move(body));
    program.imports = {name};
    return errorOf([&] { Execution(load(context, program)).run(0); });
  }
  std::string call(const char *name) {
    return run(name, [&](Code &code) { code.call(name); });
  }

  Context context{DISC_RAL_DEVICE_CPU};
};
} // namespace

TEST_F(HandlerTest, TypesGiveTheNameAndUnpackTheArguments) {
  registerHandler(context, "scale", "cpu",
                  [](Call call, const Matrix &data, float factor, bool negate,
                     Config config) {
                    auto column = call.allocate<float, 1>({data.sizes[0]});
                    for (int i = 0; i < data.sizes[0]; ++i)
                      column(i) = data(i, 1) * (negate ? -factor : factor);
                    return std::tuple(column, uint8_t(config.text.size()));
                  });
  const char *name = "scale___cpu___pvoid_m2df32_f32_i1_pvoid___m1df32_ui8";
  auto body = [&](Code &code) {
    float data[] = {0, 1, 2, 3, 4};
    const char *config = "abc";
    Vector column = {};
    uint8_t length = 0;
    code.call(name, Matrix{data, data, 1, {2, 2}, {1, 2}}, 2.0f, true, config,
              Code::Slot{&column}, Code::Slot{&length});
    EXPECT_EQ(elementsOf(column), (std::vector<float>{-6, -8}));
    EXPECT_EQ(length, 3);
    code.dealloc(column.allocated);
  };
  EXPECT_EQ(run(name, body), "no error");
}

TEST_F(HandlerTest, FailuresGetAMessageAndALocation) {
  registerHandler(context, "throws", "cpu",
                  [] { throw std::runtime_error("no luck"); });
  registerHandler(context, "greedy", "cpu",
                  [](Call call) { call.allocate<float, 2>({INT64_MAX, 2}); });
  auto silent = [](disc_ral_execution_t *, void *, void **) { return -3; };
  check(disc_ral_context_register_handler(
      context.get(), "silent___cpu___pvoid___void", silent, nullptr, nullptr));
  EXPECT_EQ(call("throws___cpu___pvoid___void"), "test.mlir:2:3: no luck");
  EXPECT_EQ(call("silent___cpu___pvoid___void"),
            "test.mlir:2:3: handler 'silent' failed with status -3");
  EXPECT_CONTAINS(call("greedy___cpu___pvoid___void"), "size overflows");
}

TEST_F(HandlerTest, AMissingHandlerFailsAtLoadWithItsNearMisses) {
  registerHandler(context, "scale", "cpu", [](double) {});
  registerHandler(context, "scales", "cpu", [](float) {});
  registerHandler(context, "unrelated", "cpu", [](float) {});
  EXPECT_EQ(
      run("scale___cpu___pvoid_f32___void", [](Code &) { ADD_FAILURE(); }),
      "test.mlir:2:3: no handler for 'scale___cpu___pvoid_f32___void'\n"
      "  near miss: 'scale___cpu___pvoid_f64___void'\n"
      "  near miss: 'scales___cpu___pvoid_f32___void'");
}

TEST_F(HandlerTest, NamesOutsideTheTableAndEmptyDevicesResolve) {
  int calls = 0;
  registerHandler(context, "count", "cpu", [&] { ++calls; });
  auto body = [](Code &code) {
    code.call("count______pvoid___void");
    code.call("count___cpu___pvoid___void");
    code.call("count___gpu___pvoid___void");
  };
  EXPECT_CONTAINS(run("count______pvoid___void", body),
                  "no handler for 'count___gpu___pvoid___void'");
  EXPECT_EQ(calls, 2);
}

TEST_F(HandlerTest, BadRegistrationsAreRefusedAndTheirDataDestroyed) {
  int destroyed = 0;
  auto add = [&](const char *name) {
    check(disc_ral_context_register_handler(
        context.get(), name,
        [](disc_ral_execution_t *, void *, void **) { return 0; }, &destroyed,
        [](void *count) { ++*static_cast<int *>(count); }));
  };
  add("f___cpu___pvoid___void");
  EXPECT_ERROR(add("f______pvoid___void"), "has a handler already");
  EXPECT_ERROR(add("f"), "is not of the form");
  EXPECT_ERROR(add(DISC_RAL_CALL_WAIT), "is a built-in call");
  EXPECT_EQ(destroyed, 3);
  context = Context();
  EXPECT_EQ(destroyed, 4);
}

TEST_F(HandlerTest, StateIsPerContext) {
  std::vector<int> seen;
  std::weak_ptr<int> watched;
  struct Counter {
    std::shared_ptr<int> count = std::make_shared<int>(0);
  };
  for (int round = 0; round < 2; ++round) {
    registerHandler(context, "next", "cpu", [&](Call call) {
      watched = call.state<Counter>().count;
      seen.push_back(++*call.state<Counter>().count);
    });
    call("next___cpu___pvoid___void");
    call("next___cpu___pvoid___void");
    context = Context(DISC_RAL_DEVICE_CPU);
    EXPECT_TRUE(watched.expired());
  }
  EXPECT_EQ(seen, (std::vector<int>{1, 2, 1, 2}));
}

TEST_F(HandlerTest, ALibraryRegistersOncePerContext) {
  context.loadLibrary(DISC_RAL_HANDLER_LIBRARY);
  context.loadLibrary(DISC_RAL_HANDLER_LIBRARY);
  EXPECT_EQ(call("refuse___cpu___pvoid___void"), "test.mlir:2:3: refused in C");

  context = Context(DISC_RAL_DEVICE_CPU);
  registerHandler(context, "refuse", "cpu", [] {});
  EXPECT_ERROR(context.loadLibrary(DISC_RAL_HANDLER_LIBRARY),
               "cannot register the handlers of");
  EXPECT_ERROR(context.loadLibrary("./absent.so"), "cannot open './absent.so'");
}
