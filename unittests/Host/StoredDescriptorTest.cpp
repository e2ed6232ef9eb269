//===- StoredDescriptorTest.cpp - Reading a bundle unloaded ---------------===//

#include "Host/StoredDescriptor.h"
#include "Core/Descriptor.h"
#include "Host/Files.h"
#include "Support/Testing.h"

#include <cstring>

using namespace disc_ral::host;
using namespace disc_ral::test;
using disc_ral::runtime::findDeviceCode;

static std::string pathOf(const char *name) {
  return std::string(DISC_RAL_STORED_FILES "/") + name;
}

TEST(StoredDescriptorTest, FieldsThatAnEarlierVersionLacksAreZero) {
  StoredDescriptor stored(pathOf("1/libsum.so"));
  EXPECT_EQ(stored.get().abi_version, 1u);
  EXPECT_EQ(stored.get().triple, nullptr);
  const disc_ral_device_code_t &cpu =
      *findDeviceCode(stored.get(), DISC_RAL_DEVICE_CPU);
  EXPECT_EQ(cpu.kernels[0].signature, nullptr);
  EXPECT_EQ(cpu.entries[0].types[0].rank, 1);
  EXPECT_STREQ(cpu.entries[0].types[1].text, "f32");
}

TEST(StoredDescriptorTest, LevelsAndWeightsAreCopied) {
  StoredDescriptor stored(pathOf("2/libtable.so"));
  EXPECT_STREQ(stored.get().levels[0].cpu, "x86-64-v3");
  EXPECT_STREQ(stored.get().weights->file, "table.weights");
  EXPECT_EQ(stored.get().weights->bytes,
            readFile(pathOf("2/table.weights")).size());
}

TEST(StoredDescriptorTest, AKernelsReportsAreCopied) {
  StoredDescriptor stored(pathOf("3/libreports.so"));
  const disc_ral_kernel_t &kernel =
      findDeviceCode(stored.get(), DISC_RAL_DEVICE_CUDA)->kernels[0];
  ASSERT_EQ(kernel.num_assertions, 2u);
  EXPECT_CONTAINS(std::string(kernel.assertions[1].message), "it is negative");
  ASSERT_EQ(kernel.num_prints, 1u);
  EXPECT_STREQ(kernel.prints[0].kinds, "i");
}

TEST(StoredDescriptorTest, DamageIsRefusedAsALoadRefusesIt) {
  using Descriptor = disc_ral_module_descriptor_t;
  TemporaryFolder folder;
  auto attempt = [&](size_t field, uint32_t value) {
    std::string bytes = readFile(pathOf("3/libreports.so")),
                path = folder.getPath() + "/changed.so";
    size_t start = bytes.find("DRAL\3") - offsetof(Descriptor, magic);
    std::memcpy(&bytes[start + field], &value, sizeof(value));
    AtomicFile(path, {bytes}).commit();
    return errorOf([&] { StoredDescriptor stored(path); });
  };
  EXPECT_CONTAINS(attempt(offsetof(Descriptor, num_names), 0),
                  "invalid imports");
  EXPECT_CONTAINS(attempt(offsetof(Descriptor, num_externals), 1),
                  "invalid externals");
  EXPECT_CONTAINS(attempt(offsetof(Descriptor, num_devices), ~0u),
                  "is truncated or damaged");
}
