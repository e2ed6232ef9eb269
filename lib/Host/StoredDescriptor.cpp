//===- StoredDescriptor.cpp - A bundle's descriptor, without a load -------===//

#include "Host/StoredDescriptor.h"

#include "Core/Descriptor.h"
#include "Core/Error.h"

using namespace disc_ral::host;
using namespace disc_ral::runtime;

namespace {
/// What a shared library would hold once loaded at address zero.
class Memory {
public:
  explicit Memory(ElfFile &file);

  size_t getPointerBytes() const { return disc_ral_elf_is_64(elf) ? 8 : 4; }
  /// Of a number of that size, in a struct.
  size_t getAlignment(size_t bytes) const {
    return elf->header.e_machine == EM_386 ? 4 : bytes;
  }

  /// From `address` to the end of its segment, which is at least `bytes`.
  std::string_view read(uint64_t address, uint64_t bytes) const;
  uint64_t readNumber(uint64_t address, size_t bytes) const {
    return disc_ral_elf_number(elf, read(address, bytes).data(), 0, bytes);
  }
  uint64_t readPointer(uint64_t address) const;
  const char *readString(uint64_t address) const;

  ElfFile &file;

private:
  const disc_ral_elf_t *elf;
  std::vector<Elf64_Phdr> segments;
  /// The pointers that are in a relocation, and not in their place.
  std::map<uint64_t, uint64_t> addends;
};

/// Copies one struct's fields, which must be named in the order of module.h. A
/// field past the struct's own size is zero.
class Fields {
public:
  Fields(const Memory &memory, std::vector<std::shared_ptr<void>> &arrays,
         uint64_t address)
      : memory(memory), arrays(arrays), address(address),
        size(memory.readNumber(address, 4)) {}

  template <typename... Ts>
  void copy(Ts &...fields) {
    (copyField(fields), ...);
  }

  /// A pointer to `count` structs, which are copied too.
  template <typename T>
  void copyArray(const T *&field, uint32_t count);

  /// The same, with `readElement` for each.
  template <typename T, typename Read>
  void copyArray(const T *&field, uint32_t count, Read readElement) {
    uint64_t first = nextPointer();
    if (!first || !count)
      return;
    // So that a damaged count asks for no memory.
    uint64_t stride = memory.readNumber(first, 4);
    if (stride < 4)
      memory.file.reject();
    memory.read(first, count * stride);
    auto copies = std::make_shared<std::vector<T>>(count);
    arrays.push_back(copies);
    for (T &element : *copies) {
      Fields fields(memory, arrays, first);
      element.struct_size = sizeof(T);
      readElement(fields, element);
      first += stride;
    }
    field = copies->data();
  }

private:
  uint64_t next(size_t bytes, bool isPointer) {
    size_t alignment = memory.getAlignment(bytes);
    uint64_t at = (end + alignment - 1) / alignment * alignment;
    end = at + bytes;
    if (end > size)
      return 0;
    return isPointer ? memory.readPointer(address + at)
                     : memory.readNumber(address + at, bytes);
  }
  uint64_t nextPointer() { return next(memory.getPointerBytes(), true); }

  template <typename T>
  void copyField(T &field) {
    if constexpr (std::is_same_v<T, const char *>)
      field = memory.readString(nextPointer());
    else if constexpr (std::is_pointer_v<T>)
      field = reinterpret_cast<T>(uintptr_t(nextPointer()));
    else
      field = next(sizeof(T), false);
  }

  const Memory &memory;
  std::vector<std::shared_ptr<void>> &arrays;
  uint64_t address, size;
  uint64_t end = 4;
};
} // namespace

Memory::Memory(ElfFile &file) : file(file), elf(file.getElf()) {
  for (size_t index = 0; index < elf->header.e_phnum; ++index)
    if (Elf64_Phdr segment = disc_ral_elf_segment(elf, index);
        segment.p_type == PT_LOAD)
      segments.push_back(segment);
  for (size_t section = 0; section < elf->header.e_shnum; ++section) {
    Elf64_Shdr table = disc_ral_elf_section(elf, section);
    if (table.sh_type != SHT_RELA)
      continue;
    Elf64_Rela relocation;
    for (uint64_t index = 0;
         disc_ral_elf_relocation(elf, &table, index, &relocation); ++index)
      addends[relocation.r_offset] = relocation.r_addend;
  }
}

std::string_view Memory::read(uint64_t address, uint64_t bytes) const {
  for (const Elf64_Phdr &segment : segments)
    if (address >= segment.p_vaddr && segment.p_filesz >= bytes &&
        address - segment.p_vaddr <= segment.p_filesz - bytes)
      return std::string_view(file.read(segment.p_offset, segment.p_filesz),
                              segment.p_filesz)
          .substr(address - segment.p_vaddr);
  file.reject();
}

uint64_t Memory::readPointer(uint64_t address) const {
  auto found = addends.find(address);
  return found != addends.end() ? found->second
                                : readNumber(address, getPointerBytes());
}

const char *Memory::readString(uint64_t address) const {
  if (!address)
    return nullptr;
  std::string_view rest = read(address, 1);
  if (rest.find('\0') == rest.npos)
    file.reject();
  return rest.data();
}

static void read(Fields &from, disc_ral_type_t &to) {
  from.copy(to.element, to.rank, to.flags, to.offset, to.shape, to.text);
}

static void read(Fields &from, disc_ral_image_t &to) {
  from.copy(to.format, to.arch, to.arch_suffix, to.data, to.size);
}

static void read(Fields &from, disc_ral_binary_t &to) {
  from.copy(to.num_images);
  from.copyArray(to.images, to.num_images);
  from.copy(to.name);
}

static void read(Fields &from, disc_ral_assertion_t &to) {
  from.copy(to.message, to.location);
}

static void read(Fields &from, disc_ral_print_t &to) {
  from.copy(to.format, to.kinds);
}

static void read(Fields &from, disc_ral_kernel_t &to) {
  from.copy(to.num_parameters, to.parameters, to.name, to.location, to.block[0],
            to.block[1], to.block[2], to.binary, to.symbol, to.plan, to.run,
            to.num_assertions);
  from.copyArray(to.assertions, to.num_assertions);
  from.copy(to.signature, to.num_prints);
  from.copyArray(to.prints, to.num_prints);
  from.copy(to.stack_bytes, to.frame_bytes);
}

static void read(Fields &from, disc_ral_entry_t &to) {
  from.copy(to.num_inputs, to.num_results, to.name, to.location);
  from.copyArray(to.types, to.num_inputs + to.num_results);
  from.copy(to.access, to.function);
}

static void read(Fields &from, disc_ral_import_t &to) {
  from.copy(to.index, to.name, to.location, to.flags);
}

static void read(Fields &from, disc_ral_global_t &to) {
  from.copy(to.memory, to.bytes, to.alignment, to.initial, to.name,
            to.weights_offset);
}

static void read(Fields &from, disc_ral_device_code_t &to) {
  from.copy(to.device, to.num_entries, to.num_imports, to.num_kernels,
            to.num_binaries, to.num_globals);
  from.copyArray(to.entries, to.num_entries);
  from.copyArray(to.imports, to.num_imports);
  from.copyArray(to.kernels, to.num_kernels);
  from.copyArray(to.binaries, to.num_binaries);
  from.copyArray(to.globals, to.num_globals);
}

static void read(Fields &from, disc_ral_weights_t &to) {
  from.copy(to.file, to.bytes, to.digest_low, to.digest_high);
}

template <typename T>
void Fields::copyArray(const T *&field, uint32_t count) {
  copyArray(field, count, [](Fields &from, T &to) { read(from, to); });
}

StoredDescriptor::StoredDescriptor(const std::string &path) : file(path) {
  uint64_t address = file.readBundleSymbols().address;
  std::string subject = concat("'", path, "'");
  Memory memory(file);
  Fields from(memory, arrays, address);
  disc_ral_module_descriptor_t &to = descriptor;
  to.struct_size = sizeof(to);
  from.copy(to.magic, to.abi_version);
  checkVersion(to.magic, to.abi_version, subject);

  // The table is not one string, and may be empty.
  const void *names;
  from.copy(to.flags, to.num_devices, to.num_externals, to.num_names,
            to.names_bytes, names);
  from.copyArray(to.devices, to.num_devices);
  from.copyArray(to.externals, to.num_externals);
  from.copy(to.triple, to.cpu, to.features, to.num_levels);
  const disc_ral_device_code_t *cpu =
      to.devices ? findDeviceCode(to, DISC_RAL_DEVICE_CPU) : nullptr;
  from.copyArray(to.levels, to.num_levels,
                 [&](Fields &fields, disc_ral_level_t &level) {
                   fields.copy(level.cpu, level.features);
                   fields.copyArray(level.kernels, cpu ? cpu->num_kernels : 0);
                 });
  from.copyArray(to.weights, 1);
  from.copy(to.register_handlers);
  checkDescriptor(to, subject);
}
