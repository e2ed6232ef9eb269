//===- Outline.cpp - What a bundle holds, without loading it --------------===//

#include "Core/Descriptor.h"
#include "Core/StructArray.h"
#include "Host/StoredDescriptor.h"
#include "Support.h"
#include "disc-ral/Files/BundleFiles.h"

using namespace disc_ral;
using namespace disc_ral::host;
using namespace nb::literals;
using python::decode;
using runtime::StructArray;

static const char *orEmpty(const char *text) { return text ? text : ""; }

static nb::tuple outline(const disc_ral_entry_t &entry) {
  nb::list inputs, results;
  for (const disc_ral_type_t &type : runtime::typesOf(entry))
    (inputs.size() < entry.num_inputs ? inputs : results)
        .append(decode(orEmpty(type.text)));
  return nb::make_tuple(inputs, results);
}

static nb::tuple outline(const disc_ral_module_descriptor_t &module) {
  nb::list devices, imports;
  nb::dict entries;
  for (const disc_ral_device_code_t &code :
       StructArray(module.devices, module.num_devices)) {
    devices.append(code.device);
    if (!runtime::isKnownDevice(code.device))
      continue;
    for (const disc_ral_entry_t &entry :
         StructArray(code.entries, code.num_entries))
      entries[python::decodeName(entry.name)] = outline(entry);
    for (const disc_ral_import_t &import :
         StructArray(code.imports, code.num_imports))
      if (!(import.flags & DISC_RAL_IMPORT_LINKED))
        imports.append(decode(import.name));
  }
  return nb::make_tuple(decode(orEmpty(module.triple)),
                        decode(orEmpty(module.cpu)), devices, entries, imports,
                        nb::bytes(module.weights ? module.weights->file : ""));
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
          return outline(StoredDescriptor(path.c_str()).get());
        } catch (const runtime::Error &error) {
          setError("LoadError", error);
          throw nb::python_error();
        }
      },
      "path"_a);
}
