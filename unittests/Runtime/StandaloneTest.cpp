//===- StandaloneTest.cpp - Entries run without a context -----------------===//

#include "Support/Testing.h"

#include <cstdlib>

using namespace disc_ral;
using namespace disc_ral::test;

TEST_P(DeviceTest, AStandaloneRunHonoursTheEnvironment) {
  Program program({}, {Type::scalar(DISC_RAL_I32)}, [](Code &code) {
    code.send(0, disc_ral_execution_device(code.execution));
  });
  setenv("DISC_RAL_DEVICE", GetParam() == DISC_RAL_DEVICE_CPU ? "cpu" : "cuda",
         1);
  int32_t result[2] = {-1, -1};
  disc_ral_run_standalone(&program.build(), "main", result);
  unsetenv("DISC_RAL_DEVICE");
  EXPECT_EQ(result[0], GetParam());
  EXPECT_EQ(result[1], -1);
}

TEST_F(RuntimeTest, AStandaloneRunPrintsItsErrorAndExits) {
  Program program({}, {}, [](Code &code) {
    code.call(DISC_RAL_CALL_ASSERT_FAILED, static_cast<const char *>("no"));
  });
  const disc_ral_module_descriptor_t &descriptor = program.build();
  auto attempt = [&](const char *device, const char *name) {
    setenv("DISC_RAL_DEVICE", device, 1);
    disc_ral_run_standalone(&descriptor, name, nullptr);
  };
  ::testing::ExitedWithCode failed(1);
  EXPECT_EXIT(attempt("", "main"), failed,
              "error: test.mlir:2:3: assertion failed: no");
  EXPECT_EXIT(attempt("cpu", "other"), failed, "no entry 'other'");
  EXPECT_EXIT(attempt("tpu", "main"), failed, "must be auto, cpu or cuda");
}
