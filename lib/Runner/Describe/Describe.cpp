//===- Describe.cpp - What a bundle holds ---------------------------------===//

#include "Runner/Describe.h"

#include "Core/Builtins.h"
#include "Core/CallName.h"
#include "Core/Descriptor.h"
#include "Core/Error.h"
#include "Core/Weights.h"
#include "Runner/Describe/BundleImage.h"

#include <algorithm>
#include <cstdio>
#include <utility>

using namespace disc_ral::runner;
using namespace disc_ral::runtime;

/// Keeps a name from the user's IR on its line, and off the terminal's
/// controls.
static std::string escape(const std::string &text) {
  std::string escaped;
  for (unsigned char letter : text) {
    char code[4];
    std::snprintf(code, sizeof(code), "\\%02X", letter);
    escaped +=
        letter < ' ' || letter == 0x7f ? code : std::string(1, char(letter));
  }
  return escaped;
}

static void append(std::string &list, const std::string &item) {
  list += (list.empty() ? "" : ", ") + item;
}

namespace {
/// Each method reads its struct's fields in the order of module.h.
struct Describer {
  void describeModule();
  void describeWeights(RecordReader weights);
  void describeDevice(RecordReader code, bool isFirst);
  void describeEntry(RecordReader entry);
  void describeKernel(RecordReader kernel);
  void describeBinary(RecordReader binary);
  void describeImport(RecordReader import);

  void addLine(const std::string &line, const std::string &location = "") {
    text += escape(location.empty() ? line : concat(line, "  at ", location)) +
            "\n";
  }
  void addTarget(const std::string &target, const std::string &features) {
    addLine(features.empty() ? target
                             : concat(target, " (needs ", features, ")"));
  }

  const std::string &path;
  bool skipsWeightsCheck;
  BundleImage image{path};
  std::string text = {};
};
} // namespace

void Describer::describeModule() {
  RecordReader module(image, image.getDescriptor());
  uint32_t magic = module.word(), version = module.word();
  checkVersion(magic, version, concat("'", path, "'"));
  module.word();
  uint32_t numDevices = module.word(), numExternals = module.word();
  module.word(), module.word(), module.pointer();
  uint64_t devices = module.pointer(), externals = module.pointer();
  std::string triple = module.string(), cpu = module.string(),
              features = module.string();
  uint32_t numLevels = module.word();
  uint64_t levels = module.pointer(), weights = module.pointer();

  addLine(concat("ABI version ", version));
  if (!triple.empty())
    addTarget(concat("target ", triple, cpu.empty() ? "" : ", ", cpu),
              features);
  image.forEach(levels, numLevels, [&](RecordReader level) {
    std::string name = level.string();
    addTarget("level " + name, level.string());
  });
  if (weights)
    describeWeights({image, weights});
  bool isFirst = true;
  image.forEach(devices, numDevices, [&](RecordReader code) {
    describeDevice(code, std::exchange(isFirst, false));
  });
  image.forEach(externals, numExternals, [&](RecordReader external) {
    external.word();
    std::string name = external.string();
    addLine("external " + name, external.string());
  });
}

void Describer::describeWeights(RecordReader weights) {
  std::string file = weights.string();
  disc_ral_weights_t expected{
      sizeof(expected), file.c_str(), weights.next<uint64_t>(),
      weights.next<uint64_t>(), weights.next<uint64_t>()};
  addLine(concat("weights ", file, ", ", expected.bytes, " bytes"));
  Weights checked(findWeights(expected, path), expected, skipsWeightsCheck);
}

void Describer::describeDevice(RecordReader code, bool isFirst) {
  uint32_t device = code.word(), numEntries = code.word(),
           numImports = code.word(), numKernels = code.word(),
           numBinaries = code.word();
  code.word();
  uint64_t entries = code.pointer(), imports = code.pointer(),
           kernels = code.pointer(), binaries = code.pointer();
  if (isFirst)
    image.forEach(entries, numEntries,
                  [&](RecordReader r) { describeEntry(r); });
  addLine(device == DISC_RAL_DEVICE_CPU    ? "device cpu"
          : device == DISC_RAL_DEVICE_CUDA ? "device cuda"
                                           : concat("device ", device));
  image.forEach(kernels, numKernels,
                [&](RecordReader r) { describeKernel(r); });
  image.forEach(binaries, numBinaries,
                [&](RecordReader r) { describeBinary(r); });
  image.forEach(imports, numImports,
                [&](RecordReader r) { describeImport(r); });
}

void Describer::describeEntry(RecordReader entry) {
  uint32_t numInputs = entry.word(), numResults = entry.word(), index = 0;
  std::string name = entry.string(), location = entry.string(), inputs, results;
  image.forEach(entry.pointer(), numInputs + numResults,
                [&](RecordReader type) {
                  type.word(), type.word(), type.word(), type.next<int64_t>(),
                      type.pointer();
                  append(index++ < numInputs ? inputs : results, type.string());
                });
  addLine(concat("entry ", name, "(", inputs, ") -> (", results, ")"),
          location);
}

void Describer::describeKernel(RecordReader kernel) {
  kernel.word(), kernel.pointer();
  std::string name = kernel.string(), location = kernel.string(), block;
  for (const char *separator : {"", "x", "x"}) {
    uint32_t size = kernel.word();
    block += separator + (size ? std::to_string(size) : "?");
  }
  addLine(concat("  kernel ", name, block == "?x?x?" ? "" : ", block " + block),
          location);
}

void Describer::describeBinary(RecordReader binary) {
  constexpr const char *formats[] = {"code", "cubin", "fatbin", "PTX"};
  std::string images;
  uint32_t count = binary.word();
  image.forEach(binary.pointer(), count, [&](RecordReader code) {
    uint32_t format = code.word(), arch = code.word(), suffix = code.word();
    append(images, formats[format < std::size(formats) ? format : 0]);
    if (arch)
      images +=
          concat(" for sm_", arch, std::string(suffix ? 1 : 0, char(suffix)));
  });
  addLine(concat("  binary ", binary.string(), ": ", images));
}

void Describer::describeImport(RecordReader import) {
  import.word();
  std::string name = import.string(), location = import.string();
  std::optional<CallName> parts = CallName::parse(name);
  if (parts && findBuiltin(*parts))
    return addLine("  built-in " + name);
  bool isLinked = import.word() & DISC_RAL_IMPORT_LINKED;
  addLine((isLinked ? "  linked " : "  import ") + name, location);
}

std::string disc_ral::runner::describeBundle(const std::string &path,
                                             bool skipsWeightsCheck) {
  Describer describer{path, skipsWeightsCheck};
  describer.describeModule();
  return describer.text;
}
