//===- Testing.cpp - Fixtures and checks ----------------------------------===//

#include "Support/Testing.h"

#ifdef DISC_RAL_HAS_STANDIN
#include "StandIn.h"
#endif

#include <cstdlib>

using namespace disc_ral;
using namespace disc_ral::test;

static thread_local long heapAllocations;

void *operator new(size_t size, const std::nothrow_t &) noexcept {
  ++heapAllocations;
  return std::malloc(size ? size : 1);
}
void *operator new(size_t size) {
  if (void *memory = operator new(size, std::nothrow))
    return memory;
  throw std::bad_alloc();
}
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }

long disc_ral::test::countHeapAllocations() { return heapAllocations; }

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
  disc_ral_standin_reset(2, 80, size_t(1) << 30);
#endif
}

void RuntimeTest::TearDown() {
#ifdef DISC_RAL_HAS_STANDIN
  EXPECT_STREQ(disc_ral_standin_take_problems(), "");
#endif
}

Module RuntimeTest::load(const Context &context, Program &program) {
  const disc_ral_module_descriptor_t &descriptor = program.build();
#ifdef DISC_RAL_HAS_STANDIN
  if (program.devices.size() == 2)
    disc_ral_standin_add_module(&descriptor);
#endif
  return Module(context, descriptor);
}

namespace disc_ral::test {
INSTANTIATE_TEST_SUITE_P(Cpu, DeviceTest,
                         ::testing::Values(DISC_RAL_DEVICE_CPU));
#ifdef DISC_RAL_HAS_STANDIN
INSTANTIATE_TEST_SUITE_P(Cuda, DeviceTest,
                         ::testing::Values(DISC_RAL_DEVICE_CUDA));
#endif
} // namespace disc_ral::test
