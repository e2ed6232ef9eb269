//===- BundleImage.cpp - A bundle's memory, without loading it ------------===//

#include "Runner/Describe/BundleImage.h"

#include "Core/Error.h"
#include "Runner/Files.h"

#include <cstring>
#include <elf.h>

using namespace disc_ral::runner;
using namespace disc_ral::runtime;

namespace {
struct Elf32 {
  using Header = Elf32_Ehdr;
  using Segment = Elf32_Phdr;
  using Section = Elf32_Shdr;
  using Symbol = Elf32_Sym;
  using Relocation = Elf32_Rela;
};
struct Elf64 {
  using Header = Elf64_Ehdr;
  using Segment = Elf64_Phdr;
  using Section = Elf64_Shdr;
  using Symbol = Elf64_Sym;
  using Relocation = Elf64_Rela;
};
} // namespace

void BundleImage::reject() const {
  throwError(DISC_RAL_ERROR_BAD_MODULE, "'", path,
             "' is truncated or damaged: it points past its ",
             countOf(content.size(), "byte"));
}

template <typename T>
T BundleImage::readAt(uint64_t offset) const {
  if (offset > content.size() || sizeof(T) > content.size() - offset)
    reject();
  T value;
  std::memcpy(&value, content.data() + offset, sizeof(T));
  return value;
}

template <typename Elf>
void BundleImage::readTables() {
  using Section = typename Elf::Section;
  auto header = readAt<typename Elf::Header>(0);
  if (header.e_type != ET_DYN)
    throwError(DISC_RAL_ERROR_BAD_MODULE, "'", path,
               "' is not a shared library",
               header.e_type == ET_REL ? " but an object file" : "");
  pointerBytes = sizeof(header.e_entry);
  machine = header.e_machine;

  auto forEach = [&](auto item, uint64_t offset, uint64_t count, auto visit) {
    for (uint64_t index = 0; index < count; ++index)
      visit(readAt<decltype(item)>(offset + index * sizeof(item)));
  };
  forEach(typename Elf::Segment(), header.e_phoff, header.e_phnum,
          [&](auto segment) {
            if (segment.p_type == PT_LOAD)
              segments.push_back(
                  {segment.p_vaddr, segment.p_offset, segment.p_filesz});
          });
  forEach(Section(), header.e_shoff, header.e_shnum, [&](Section section) {
    auto forEachItem = [&](auto item, auto visit) {
      forEach(item, section.sh_offset, section.sh_size / sizeof(item), visit);
    };
    if (section.sh_type == SHT_RELA)
      forEachItem(typename Elf::Relocation(), [&](auto relocation) {
        addends[relocation.r_offset] = relocation.r_addend;
      });
    if (section.sh_type != SHT_DYNSYM)
      return;
    auto strings =
        readAt<Section>(header.e_shoff + section.sh_link * sizeof(Section));
    forEachItem(typename Elf::Symbol(), [&](auto symbol) {
      uint64_t start = uint64_t(strings.sh_offset) + symbol.st_name;
      if (start > content.size())
        reject();
      std::string_view name = content.c_str() + start,
                       suffix = DISC_RAL_MODULE_SYMBOL;
      if (symbol.st_shndx != SHN_UNDEF && name.size() >= suffix.size() &&
          name.substr(name.size() - suffix.size()) == suffix)
        descriptor = symbol.st_value;
    });
  });
}

BundleImage::BundleImage(const std::string &path)
    : path(path), content(readFile(path)) {
  if (content.size() < EI_NIDENT || content.compare(0, SELFMAG, ELFMAG) != 0)
    throwError(DISC_RAL_ERROR_BAD_MODULE, "'", path,
               "' is not a shared library");
  if (content[EI_DATA] != ELFDATA2LSB ||
      __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
    throwError(DISC_RAL_ERROR_BAD_MODULE, "cannot describe '", path,
               "': it or this machine is big-endian");
  if (content[EI_CLASS] == ELFCLASS32)
    readTables<Elf32>();
  else
    readTables<Elf64>();
  if (!descriptor)
    throwError(
        DISC_RAL_ERROR_BAD_MODULE, "'", path,
        "' is not a DISC RAL bundle: it exports no '" DISC_RAL_MODULE_SYMBOL
        "'");
}

size_t BundleImage::getAlignment(size_t bytes) const {
  return machine == EM_386 ? 4 : bytes;
}

uint64_t BundleImage::getOffset(uint64_t address, size_t bytes) const {
  for (const Segment &segment : segments)
    if (address >= segment.address && segment.bytes >= bytes &&
        address - segment.address <= segment.bytes - bytes)
      return segment.offset + (address - segment.address);
  reject();
}

uint64_t BundleImage::readInteger(uint64_t address, size_t bytes) const {
  uint64_t offset = getOffset(address, bytes);
  return bytes == 4 ? readAt<uint32_t>(offset) : readAt<uint64_t>(offset);
}

uint64_t BundleImage::readPointer(uint64_t address) const {
  auto found = addends.find(address);
  return found != addends.end() ? found->second
                                : readInteger(address, pointerBytes);
}

std::string BundleImage::readString(uint64_t address) const {
  if (!address)
    return "";
  uint64_t offset = getOffset(address, 1);
  if (offset >= content.size())
    reject();
  return content.c_str() + offset;
}
