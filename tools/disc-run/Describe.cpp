//===- Describe.cpp - What a bundle holds ---------------------------------===//

#include "disc-run/Describe.h"

#include "Core/Builtins.h"
#include "Core/CallName.h"
#include "Core/Descriptor.h"
#include "Core/Error.h"
#include "Core/StructArray.h"
#include "Core/Weights.h"
#include "Host/StoredDescriptor.h"
#include "Host/Text.h"

#include <utility>

using namespace disc_ral::host;
using namespace disc_ral::runtime;

static std::string orEmpty(const char *text) { return text ? text : ""; }

static void append(std::string &list, const std::string &item) {
  list += (list.empty() ? "" : ", ") + item;
}

static std::string makeLine(const std::string &text,
                            const char *location = nullptr) {
  return escapeForTerminal(
             location && *location ? concat(text, "  at ", location) : text) +
         "\n";
}

static std::string describeTarget(const std::string &target,
                                  const char *features) {
  return makeLine(features && *features
                      ? concat(target, " (needs ", features, ")")
                      : target);
}

std::string disc_ral::runner::describeValues(const disc_ral_entry_t &entry,
                                             uint32_t first, uint32_t count) {
  std::string list;
  for (uint32_t index = first; index < first + count; ++index) {
    const char *name = disc_ral_entry_value_name(&entry, index),
               *type = disc_ral_entry_type(&entry, index)->text;
    append(list, concat(name ? quoteForShell(name) + ": " : "",
                        type ? type : "unused"));
  }
  return list;
}

static std::string describe(const disc_ral_entry_t &entry) {
  using disc_ral::runner::describeValues;
  return makeLine(
      concat("entry ", entry.name, "(",
             describeValues(entry, 0, entry.num_inputs), ") -> (",
             describeValues(entry, entry.num_inputs, entry.num_results), ")"),
      entry.location);
}

static std::string describe(const disc_ral_kernel_t &kernel) {
  std::string block;
  for (int32_t size : kernel.block)
    block += (block.empty() ? "" : "x") + (size ? std::to_string(size) : "?");
  return makeLine(concat("  kernel ", kernel.name,
                         block == "?x?x?" ? "" : ", block " + block),
                  kernel.location);
}

static std::string describe(const disc_ral_binary_t &binary) {
  constexpr const char *formats[] = {"code", "cubin", "fatbin", "PTX"};
  std::string images;
  for (const disc_ral_image_t &image :
       StructArray(binary.images, binary.num_images)) {
    append(
        images,
        formats[size_t(image.format) < std::size(formats) ? image.format : 0]);
    if (image.arch)
      images += concat(
          " for sm_", image.arch,
          std::string(image.arch_suffix ? 1 : 0, char(image.arch_suffix)));
  }
  return makeLine(concat("  binary ", binary.name, ": ", images));
}

static std::string describe(const disc_ral_import_t &import) {
  std::optional<CallName> parts = CallName::parse(import.name);
  if (parts && findBuiltin(*parts))
    return makeLine(concat("  built-in ", import.name));
  bool isLinked = import.flags & DISC_RAL_IMPORT_LINKED;
  return makeLine(concat(isLinked ? "  linked " : "  import ", import.name),
                  import.location);
}

template <typename T>
static std::string describeAll(const T *first, uint32_t count) {
  std::string text;
  for (const T &element : StructArray(first, count))
    text += describe(element);
  return text;
}

static std::string describeDevices(const disc_ral_module_descriptor_t &module) {
  std::string text;
  bool isFirst = true;
  for (const disc_ral_device_code_t &code :
       StructArray(module.devices, module.num_devices)) {
    if (!isKnownDevice(code.device)) {
      text += makeLine(concat("device ", code.device));
      continue;
    }
    if (std::exchange(isFirst, false))
      text += describeAll(code.entries, code.num_entries);
    text += concat(makeLine(code.device == DISC_RAL_DEVICE_CPU ? "device cpu"
                                                               : "device cuda"),
                   describeAll(code.kernels, code.num_kernels),
                   describeAll(code.binaries, code.num_binaries),
                   describeAll(code.imports, code.num_imports));
  }
  return text;
}

std::string disc_ral::runner::describeBundle(const std::string &path,
                                             bool skipsWeightsCheck) {
  StoredDescriptor stored(path);
  const disc_ral_module_descriptor_t &module = stored.get();
  std::string text = makeLine(concat("ABI version ", module.abi_version));
  if (std::string cpu = orEmpty(module.cpu); !orEmpty(module.triple).empty())
    text += describeTarget(
        concat("target ", module.triple, cpu.empty() ? "" : ", ", cpu),
        module.features);
  for (const disc_ral_level_t &level : levelsOf(module))
    text += describeTarget("level " + orEmpty(level.cpu), level.features);
  if (const disc_ral_weights_t *weights = module.weights) {
    text += makeLine(
        concat("weights ", weights->file, ", ", weights->bytes, " bytes"));
    Weights checked(findWeights(*weights, path), *weights, skipsWeightsCheck);
  }
  text += describeDevices(module);
  for (const disc_ral_import_t &external :
       StructArray(module.externals, module.num_externals))
    text += makeLine(concat("external ", external.name), external.location);
  return text;
}
