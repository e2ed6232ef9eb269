//===- Testing.cpp - Fixtures and checks ----------------------------------===//

#include "Support/Testing.h"

#ifdef DISC_RAL_HAS_STANDIN
#include "StandIn.h"
#endif

using namespace disc_ral;
using namespace disc_ral::test;

#ifdef DISC_RAL_SANITIZED
extern "C" {
// The tests ask for impossible sizes, and use the thread pool after a fork.
const char *__asan_default_options() { return "allocator_may_return_null=1"; }
const char *__tsan_default_options() {
  return "allocator_may_return_null=1 die_after_fork=0";
}
const char *__ubsan_default_options() { return "print_stacktrace=1"; }
/// ThreadSanitizer cannot see the lock that the system's loader holds.
const char *__tsan_default_suppressions() { return "race:ld-linux*\n"; }
}
#endif

std::string disc_ral::test::errorOf(const std::function<void()> &body) {
  try {
    body();
    return "no error";
  } catch (...) {
    return runtime::currentError().message;
  }
}

void RuntimeTest::SetUp() {
#ifdef DISC_RAL_HAS_STANDIN
  // So that a context for any device takes it.
  setenv("DISC_RAL_STANDIN_POSE", "1", /*overwrite=*/1);
  disc_ral_standin_reset(2, 80, size_t(1) << 30);
#endif
}

void RuntimeTest::TearDown() {
#ifdef DISC_RAL_HAS_STANDIN
  EXPECT_STREQ(disc_ral_standin_take_problems(), "");
#endif
}

namespace disc_ral::test {
INSTANTIATE_TEST_SUITE_P(Cpu, DeviceTest,
                         ::testing::Values(DISC_RAL_DEVICE_CPU));
#ifdef DISC_RAL_HAS_STANDIN
INSTANTIATE_TEST_SUITE_P(Cuda, DeviceTest,
                         ::testing::Values(DISC_RAL_DEVICE_CUDA));
#endif
} // namespace disc_ral::test
