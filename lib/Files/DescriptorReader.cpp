//===- DescriptorReader.cpp - Reads a descriptor that is not loaded -------===//

#include "disc-ral/Files/DescriptorReader.h"

#include "disc-ral-c/packed_format.h"

#include <algorithm>

using namespace disc_ral_files;

/// Copies one struct's fields, which must be named in the order of module.h. A
/// field past the struct's own size is zero.
class DescriptorReader::Fields {
public:
  Fields(DescriptorReader &reader, uint64_t address)
      : reader(reader), address(address), size(reader.readNumber(address, 4)) {}

  template <typename... Ts>
  void copy(Ts &...fields) {
    (copyField(fields), ...);
  }

  /// A pointer to `count` structs, which are copied too, by `readElement`.
  template <typename T, typename Read>
  void copyArray(const T *&field, uint32_t count, Read readElement) {
    uint64_t first = nextPointer();
    if (!first || !count)
      return;
    // So that a damaged count asks for no memory.
    uint64_t stride = reader.readNumber(first, 4);
    if (stride < 4 || reader.read(first, count * stride).empty())
      return reader.reject();
    auto copies = std::make_shared<std::vector<T>>(count);
    reader.arrays.push_back(copies);
    for (T &element : *copies) {
      Fields fields(reader, first);
      element.struct_size = sizeof(T);
      readElement(fields, element);
      first += stride;
    }
    field = copies->data();
  }

  template <typename T>
  void copyArray(const T *&field, uint32_t count) {
    copyArray(field, count, [](Fields &from, T &to) { from.visit(to); });
  }

  uint64_t nextPointer() {
    if (!advance(reader.pointerBytes))
      return 0;
    auto found = reader.relocated.find(current);
    return found != reader.relocated.end() ? found->second
                                           : reader.readPointer(current);
  }

private:
  /// Moves on to the next field, and returns whether the struct has it.
  bool advance(size_t bytes) {
    size_t alignment = std::min(bytes, reader.wideAlignment);
    uint64_t at = (end + alignment - 1) / alignment * alignment;
    current = address + at;
    end = at + bytes;
    return end <= size;
  }

  const char *nextString() {
    uint64_t start = nextPointer();
    if (!start)
      return nullptr;
    std::string_view rest = reader.read(start, 1);
    if (rest.find('\0') != rest.npos)
      return rest.data();
    reader.reject();
    return nullptr;
  }

  template <typename T>
  void copyField(T &field) {
    if constexpr (std::is_same_v<T, const char *>)
      field = nextString();
    else if constexpr (std::is_pointer_v<T>)
      field = reinterpret_cast<T>(uintptr_t(nextPointer()));
    else
      field = advance(sizeof(T)) ? reader.readNumber(current, sizeof(T)) : 0;
    reader.noteField(static_cast<const void *>(&field), current);
  }

  void visit(disc_ral_type_t &to) {
    copy(to.element, to.rank, to.flags, to.offset, to.shape, to.text, to.name);
  }

  void visit(disc_ral_image_t &to) {
    copy(to.format, to.arch, to.arch_suffix, to.data, to.size);
  }

  void visit(disc_ral_binary_t &to) {
    copy(to.num_images);
    copyArray(to.images, to.num_images);
    copy(to.name);
  }

  void visit(disc_ral_assertion_t &to) { copy(to.message, to.location); }

  void visit(disc_ral_print_t &to) { copy(to.format, to.kinds); }

  void visit(disc_ral_kernel_t &to) {
    copy(to.num_parameters, to.parameters, to.name, to.location, to.block[0],
         to.block[1], to.block[2], to.binary, to.symbol, to.plan, to.run,
         to.num_assertions);
    copyArray(to.assertions, to.num_assertions);
    copy(to.signature, to.num_prints);
    copyArray(to.prints, to.num_prints);
    copy(to.stack_bytes, to.frame_bytes);
  }

  void visit(disc_ral_entry_t &to) {
    copy(to.num_inputs, to.num_results, to.name, to.location);
    copyArray(to.types, to.num_inputs + to.num_results);
    copy(to.access, to.function, to.body);
  }

  void visit(disc_ral_import_t &to) {
    copy(to.index, to.name, to.location, to.flags);
  }

  void visit(disc_ral_global_t &to) {
    copy(to.memory, to.bytes, to.alignment, to.initial, to.name,
         to.weights_offset);
  }

  void visit(disc_ral_device_code_t &to) {
    copy(to.device, to.num_entries, to.num_imports, to.num_kernels,
         to.num_binaries, to.num_globals);
    copyArray(to.entries, to.num_entries);
    copyArray(to.imports, to.num_imports);
    copyArray(to.kernels, to.num_kernels);
    copyArray(to.binaries, to.num_binaries);
    copyArray(to.globals, to.num_globals);
  }

  void visit(disc_ral_weights_t &to) {
    copy(to.file, to.bytes, to.digest_low, to.digest_high);
  }

  DescriptorReader &reader;
  uint64_t address, size;
  uint64_t current = 0, end = 4;
};

uint64_t DescriptorReader::relocate(Fields &head) {
  disc_ral_packed_descriptor_t to = {};
  head.copy(to.records_bytes, to.num_relocations, to.num_data,
            to.num_functions);
  uint64_t records = head.nextPointer(), data = head.nextPointer(),
           functions = head.nextPointer();
  uint64_t next = records + to.records_bytes,
           bytes = uint64_t(to.num_relocations) * sizeof(disc_ral_relocation_t);
  if (read(records, to.records_bytes + bytes).empty())
    return 0;
  for (; bytes; bytes -= sizeof(disc_ral_relocation_t),
                next += sizeof(disc_ral_relocation_t)) {
    uint64_t place = readNumber(next, 4), base = readNumber(next + 4, 4),
             index = (base - 1) / 2;
    if (place + pointerBytes > to.records_bytes ||
        (base && index >= (base % 2 ? to.num_data : to.num_functions)))
      return 0;
    uint64_t table = base % 2 ? data : functions;
    relocated[records + place] =
        (base ? readPointer(table + index * pointerBytes) : records) +
        readNumber(records + place, pointerBytes);
  }
  return records;
}

void DescriptorReader::copy(uint64_t address) {
  disc_ral_module_descriptor_t &to = descriptor;
  to.struct_size = sizeof(to);
  Fields head(*this, address);
  head.copy(to.magic, to.abi_version, to.flags);
  if (to.magic != DISC_RAL_MODULE_MAGIC ||
      to.abi_version > DISC_RAL_ABI_VERSION)
    return;
  bool isPacked = to.flags & DISC_RAL_MODULE_PACKED;
  if (isPacked)
    address = relocate(head);
  if (!address)
    return reject();

  Fields from(*this, address);
  from.copy(to.magic, to.abi_version, to.flags, to.num_devices,
            to.num_externals, to.num_names, to.names_bytes);
  // The table is not one string, and may be empty.
  to.names = reinterpret_cast<const char *>(uintptr_t(from.nextPointer()));
  from.copyArray(to.devices, to.num_devices);
  from.copyArray(to.externals, to.num_externals);
  from.copy(to.triple, to.cpu, to.features, to.num_levels);
  uint32_t numKernels = 0;
  for (uint32_t index = 0; to.devices && index < to.num_devices; ++index)
    if (to.devices[index].device == DISC_RAL_DEVICE_CPU)
      numKernels = to.devices[index].num_kernels;
  from.copyArray(to.levels, to.num_levels,
                 [&](Fields &fields, disc_ral_level_t &level) {
                   fields.copy(level.cpu, level.features);
                   fields.copyArray(level.kernels, numKernels);
                 });
  from.copyArray(to.weights, 1);
  (isPacked ? head : from).copy(to.register_handlers);
}
