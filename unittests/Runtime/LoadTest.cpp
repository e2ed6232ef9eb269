//===- LoadTest.cpp - Loading files and descriptors -----------------------===//

#include "Host/Files.h"
#include "Support/Testing.h"

#include <elf.h>
#include <fstream>

using namespace disc_ral;
using namespace disc_ral::host;
using namespace disc_ral::test;

namespace {
struct LoadTest : RuntimeTest {
  /// Overwrites the file in place, which is the harder case for a loader.
  Module loadBytes(const std::string &bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return Module(context, path);
  }

  static int32_t callMain(const Module &module) {
    Execution execution(module);
    execution.run(module.findEntry());
    return execution.result().memref<int32_t, 0>()();
  }

  Context context{DISC_RAL_DEVICE_CPU};
  TemporaryFolder folder;
  std::string path = folder.getPath() + "/renamed.so";
  std::string counter = readFile(DISC_RAL_COUNTER_BUNDLE);
};
} // namespace

TEST_F(LoadTest, EachLoadHasItsOwnCodeAndData) {
  Module first = loadBytes(counter);
  EXPECT_EQ(callMain(first), 1);
  EXPECT_EQ(callMain(first), 2);
  EXPECT_EQ(callMain(Module(context, path)), 1);

  context.loadLibrary(DISC_RAL_HANDLER_LIBRARY);
  EXPECT_EQ(callMain(loadBytes(readFile(DISC_RAL_EXTERNAL_BUNDLE))), 100);
  EXPECT_EQ(callMain(first), 3);
}

TEST_F(LoadTest, AResultOutlivesItsBundle) {
  std::optional<Result> result;
  {
    Execution execution(Module(Context(), DISC_RAL_COUNTER_BUNDLE));
    execution.run(0);
    result = execution.result();
  }
  EXPECT_EQ((result->memref<int32_t, 0>()()), 1);
}

TEST_F(LoadTest, AMissingExternalFunctionIsNamed) {
  EXPECT_ERROR(Module(context, DISC_RAL_EXTERNAL_BUNDLE),
               "bundle.mlir:4:2: external function 'hundred' is not defined");
}

TEST_F(LoadTest, ALibraryServesOnlyTheContextThatLoadedIt) {
  context.loadLibrary(DISC_RAL_HANDLER_LIBRARY);
  Context other(DISC_RAL_DEVICE_CPU);
  EXPECT_ERROR(Module(other, DISC_RAL_EXTERNAL_BUNDLE), "is not defined");
  // It defines the same function, by way of one in the library before it.
  EXPECT_ERROR(other.loadLibrary(DISC_RAL_RIVAL_LIBRARY), "undefined symbol");
  other.loadLibrary(DISC_RAL_BASE_LIBRARY);
  other.loadLibrary(DISC_RAL_RIVAL_LIBRARY);
  Module rival(other, DISC_RAL_EXTERNAL_BUNDLE);
  EXPECT_EQ(callMain(Module(context, DISC_RAL_EXTERNAL_BUNDLE)), 100);
  EXPECT_EQ(callMain(rival), 99);
}

TEST_F(LoadTest, EveryTruncationIsAnError) {
  for (size_t size = SELFMAG; size < counter.size(); size += 211)
    EXPECT_ERROR(loadBytes(counter.substr(0, size)), "is truncated");
  EXPECT_ERROR(loadBytes(counter.substr(0, counter.size() - 1)),
               "is truncated");
}

TEST_F(LoadTest, OtherFilesAreRefused) {
  EXPECT_ERROR(Module(context, path), "No such file");
  EXPECT_ERROR(Module(context, folder.getPath()), "is not a shared library");
  EXPECT_ERROR(loadBytes(""), "is not a shared library");
  EXPECT_ERROR(loadBytes("module {}"), "is not a shared library");
  EXPECT_ERROR(Module(context, DISC_RAL_HANDLER_LIBRARY),
               "is not a DISC RAL bundle");
  ++counter[offsetof(Elf64_Ehdr, e_machine)];
  EXPECT_ERROR(loadBytes(counter), "another architecture");
}

TEST_F(LoadTest, DescriptorsAreChecked) {
  Program program({}, {}, {});
  const disc_ral_module_descriptor_t &good = program.build();
  auto attempt = [&](uint32_t disc_ral_module_descriptor_t::*field,
                     uint32_t value) {
    disc_ral_module_descriptor_t changed = good;
    changed.*field = value;
    return errorOf([&] { (void)Module(context, changed); });
  };
  using Descriptor = disc_ral_module_descriptor_t;
  EXPECT_CONTAINS(attempt(&Descriptor::magic, 1), "wrong magic number");
  EXPECT_CONTAINS(
      attempt(&Descriptor::abi_version, 9),
      "has ABI version 9, but this runtime supports versions up to 3");
  EXPECT_CONTAINS(attempt(&Descriptor::struct_size, 8), "invalid size");
  EXPECT_CONTAINS(attempt(&Descriptor::num_names, 1), "invalid imports");
  EXPECT_CONTAINS(attempt(&Descriptor::num_externals, 1), "invalid externals");
  EXPECT_EQ(attempt(&Descriptor::struct_size, sizeof(good) + 8), "no error");
}

TEST_F(LoadTest, ArraysOfLargerStructsAreRead) {
  Program program({}, {}, {});
  program.devices = {DISC_RAL_DEVICE_CUDA, DISC_RAL_DEVICE_CPU};
  disc_ral_module_descriptor_t descriptor = program.build();
  struct Grown {
    disc_ral_device_code_t code;
    int64_t addedLater;
  } grown[] = {{descriptor.devices[0], -1}, {descriptor.devices[1], -1}};
  grown[0].code.struct_size = sizeof(Grown);
  descriptor.devices = &grown[0].code;
  EXPECT_EQ(Module(context, descriptor).device(), DISC_RAL_DEVICE_CPU);
}

TEST_F(LoadTest, PrecompiledKernelsSayWhyTheCpuCannotRunThem) {
  Program program({}, {}, {});
  program.devices = {DISC_RAL_DEVICE_CUDA};
  disc_ral_module_descriptor_t &descriptor = program.build();
  EXPECT_ERROR(Module(context, descriptor), "compile it with --device cpu");
  descriptor.flags = DISC_RAL_MODULE_PRECOMPILED;
  EXPECT_ERROR(Module(context, descriptor), "its kernels are precompiled");
}

TEST_F(LoadTest, TheDefaultEntryIsMainOrTheOnlyOne) {
  auto find = [&](std::vector<const char *> names, const char *wanted) {
    Program program({}, {}, {});
    program.entryNames = std::move(names);
    return load(context, program).findEntry(wanted);
  };
  EXPECT_EQ(find({"f", "main"}, nullptr), 1u);
  EXPECT_EQ(find({"f"}, nullptr), 0u);
  EXPECT_EQ(find({"main", "g"}, "g"), 1u);
  EXPECT_ERROR(find({"f", "g"}, nullptr),
               "no entry 'main'; choose among 'f', 'g'");
  EXPECT_ERROR(find({"f"}, "h"), "no entry 'h'");
  EXPECT_ERROR(find({}, nullptr), "no entries");
}
