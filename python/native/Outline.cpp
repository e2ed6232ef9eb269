//===- Outline.cpp - What a bundle holds, without loading it --------------===//

#include "Core/Descriptor.h"
#include "Runner/Describe/BundleImage.h"
#include "Support.h"
#include "disc-ral/Files/BundleFiles.h"

using namespace disc_ral;
using namespace disc_ral::runner;
using namespace nb::literals;
using python::decode;

namespace {
/// Each method reads its struct's fields in the order of module.h.
struct Outliner {
  nb::tuple readModule(const std::string &path);
  void readDevice(RecordReader code);
  void readEntry(RecordReader entry);

  BundleImage image;
  nb::list devices = {}, imports = {};
  nb::dict entries = {};
};
} // namespace

nb::tuple Outliner::readModule(const std::string &path) {
  RecordReader module(image, image.getDescriptor());
  uint32_t magic = module.word(), version = module.word();
  runtime::checkVersion(magic, version, "'" + path + "'");
  module.word();
  uint32_t numDevices = module.word();
  module.word(), module.word(), module.word(), module.pointer();
  image.forEach(module.pointer(), numDevices,
                [&](RecordReader code) { readDevice(code); });
  module.pointer();
  std::string triple = module.string(), cpu = module.string();
  module.pointer(), module.word(), module.pointer();
  uint64_t weights = module.pointer();
  return nb::make_tuple(
      decode(triple), decode(cpu), devices, entries, imports,
      nb::bytes(weights ? RecordReader(image, weights).string().c_str() : ""));
}

void Outliner::readDevice(RecordReader code) {
  devices.append(code.word());
  uint32_t numEntries = code.word(), numImports = code.word();
  code.word(), code.word(), code.word();
  image.forEach(code.pointer(), numEntries,
                [&](RecordReader entry) { readEntry(entry); });
  image.forEach(code.pointer(), numImports, [&](RecordReader import) {
    import.word();
    std::string name = import.string();
    import.pointer();
    if (!(import.word() & DISC_RAL_IMPORT_LINKED))
      imports.append(decode(name));
  });
}

void Outliner::readEntry(RecordReader entry) {
  uint32_t numInputs = entry.word(), numResults = entry.word();
  std::string name = entry.string();
  entry.pointer();
  nb::list inputs, results;
  image.forEach(entry.pointer(), numInputs + numResults,
                [&](RecordReader type) {
                  type.word(), type.word(), type.word(), type.next<int64_t>(),
                      type.pointer();
                  (inputs.size() < numInputs ? inputs : results)
                      .append(decode(type.string()));
                });
  entries[python::decodeName(name)] = nb::make_tuple(inputs, results);
}

void python::bindOutline(nb::module_ &module) {
  module.def(
      "find_obstacle",
      [](const nb::bytes &path) {
        return decode(disc_ral_files::findObstacle(path.c_str()));
      },
      "path"_a);
  module.def(
      "read_outline",
      [](const nb::bytes &path) {
        try {
          return Outliner{BundleImage(path.c_str())}.readModule(path.c_str());
        } catch (const runtime::Error &error) {
          setError("LoadError", error);
          throw nb::python_error();
        }
      },
      "path"_a);
}
