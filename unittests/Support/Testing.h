//===- Testing.h - Fixtures and checks --------------------------*- C++ -*-===//

#ifndef DISC_RAL_TEST_UNIT_SUPPORT_TESTING_H
#define DISC_RAL_TEST_UNIT_SUPPORT_TESTING_H

#include "Core/Error.h"
#include "Support/Heap.h"
#include "Support/Program.h"

#include <gtest/gtest.h>
#include <random>

namespace disc_ral::test {

/// Sanitizers run some thirty times slower, and see a leak in the first round.
#ifdef DISC_RAL_SANITIZED
inline constexpr int million = 5'000, thousand = 100;
#else
inline constexpr int million = 1'000'000, thousand = 1'000;
#endif

/// The message that `body` throws, or "no error".
std::string errorOf(const std::function<void()> &body);

#define EXPECT_CONTAINS(text, part)                                            \
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)
#define EXPECT_ERROR(statement, part)                                          \
  EXPECT_CONTAINS(errorOf([&] { (void)(statement); }), part)

/// The same numbers on every run, so that a failure repeats.
inline std::mt19937_64 makeRandom(uint64_t seed = 1) {
  return std::mt19937_64(seed);
}

/// Gives each test a fresh stand-in driver with two sm_80 GPUs, where the build
/// has one, and fails the test on a violation or a leak.
class RuntimeTest : public ::testing::Test {
protected:
  void SetUp() override;
  void TearDown() override;

  static Module load(const Context &context, Program &program) {
    return Module(context, program.build());
  }
  static Execution start(Program &program,
                         int32_t device = DISC_RAL_DEVICE_CPU) {
    return Execution(load(Context(device), program));
  }
};

/// For behaviour that is the same on every device.
class DeviceTest : public RuntimeTest,
                   public ::testing::WithParamInterface<int32_t> {
protected:
  static Execution start(Program &program) {
    return RuntimeTest::start(program, GetParam());
  }
};

} // namespace disc_ral::test

#endif // DISC_RAL_TEST_UNIT_SUPPORT_TESTING_H
