//===- ElfFile.cpp - Reads a library without mapping it -------------------===//

#include "Core/ElfFile.h"
#include "Core/Error.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace disc_ral::runtime;

/// The linker's name for the header of the file that holds this code.
extern "C" __attribute__((visibility("hidden"))) const ElfW(Ehdr) __ehdr_start;

template <typename Header>
static std::string nameArchitecture(const Header &header) {
  const char *bits = header.e_ident[EI_CLASS] == ELFCLASS32 ? "32" : "64";
  if (header.e_ident[EI_DATA] != __ehdr_start.e_ident[EI_DATA])
    return "one of the other byte order";
  switch (header.e_machine) {
  case EM_386:
  case EM_X86_64:
    return concat("x86-", bits);
  case EM_ARM:
    return "32-bit Arm";
  case EM_AARCH64:
    return "AArch64";
  case EM_RISCV:
    return concat(bits, "-bit RISC-V");
  default:
    return concat("ELF machine ", header.e_machine);
  }
}

void ElfFile::reject() const {
  throwError(DISC_RAL_ERROR_BAD_MODULE, "'", path,
             "' is truncated or damaged: it points past its ",
             countOf(size, "byte"));
}

void ElfFile::checkRange(uint64_t offset, uint64_t bytes) const {
  if (offset > size || bytes > size - offset)
    reject();
}

const char *ElfFile::read(uint64_t offset, uint64_t bytes) {
  if (auto found = ranges.find({offset, bytes}); found != ranges.end())
    return found->second.data();
  checkRange(offset, bytes);
  std::string content(bytes, '\0');
  for (size_t done = 0; done < content.size();) {
    ssize_t got =
        pread(file.get(), &content[done], content.size() - done, offset + done);
    if (got > 0)
      done += got;
    else if (got == 0 || errno != EINTR)
      throwError(DISC_RAL_ERROR_BAD_MODULE, "cannot read '", path, "'");
  }
  return (ranges[{offset, bytes}] = std::move(content)).data();
}

ElfFile::ElfFile(const std::string &path)
    // Opening a pipe must not block.
    : path(path), file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status;
  if (file.get() < 0 || fstat(file.get(), &status) != 0)
    throwError(DISC_RAL_ERROR_NOT_FOUND, "cannot open '", path,
               "': ", static_cast<const char *>(std::strerror(errno)));
  size = status.st_size;
  elf.source = this;
  elf.read = [](void *self, uint64_t offset, uint64_t bytes) -> const void * {
    return static_cast<ElfFile *>(self)->read(offset, bytes);
  };
  // A short file is a truncated library only if it starts as one.
  if (!S_ISREG(status.st_mode) || size < SELFMAG ||
      (size < EI_NIDENT &&
       std::memcmp(read(0, SELFMAG), ELFMAG, SELFMAG) != 0) ||
      !disc_ral_elf_open(&elf) || elf.header.e_type != ET_DYN)
    throwError(DISC_RAL_ERROR_BAD_MODULE, "'", path,
               "' is not a shared library",
               elf.header.e_type == ET_REL ? " but an object file" : "");

  checkRange(0, disc_ral_elf_end(&elf));
  for (size_t index = 0; index < elf.header.e_phnum; ++index) {
    Elf64_Phdr segment = disc_ral_elf_segment(&elf, index);
    checkRange(segment.p_offset, segment.p_filesz);
  }
}

void ElfFile::checkArchitecture() const {
  const Elf64_Ehdr &header = elf.header;
  if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
      header.e_ident[EI_DATA] != __ehdr_start.e_ident[EI_DATA] ||
      header.e_machine != __ehdr_start.e_machine)
    throwError(
        DISC_RAL_ERROR_BAD_MODULE, "'", path,
        "' was built for another architecture: ", nameArchitecture(header),
        ", and this is ", nameArchitecture(__ehdr_start));
}

static bool isDescriptorSymbol(std::string_view name) {
  std::string_view suffix = DISC_RAL_MODULE_SYMBOL;
  return name.size() >= suffix.size() &&
         name.substr(name.size() - suffix.size()) == suffix;
}

ElfFile::Symbols ElfFile::readBundleSymbols() const {
  Symbols symbols;
  for (size_t section = 0; section < elf.header.e_shnum; ++section) {
    Elf64_Shdr table = disc_ral_elf_section(&elf, section);
    if (table.sh_type != SHT_DYNSYM)
      continue;
    Elf64_Sym symbol;
    for (uint64_t index = 0; disc_ral_elf_symbol(&elf, &table, index, &symbol);
         ++index) {
      const char *name =
          disc_ral_elf_string(&elf, table.sh_link, symbol.st_name);
      if (symbol.st_shndx == SHN_UNDEF) {
        if (*name && ELF64_ST_BIND(symbol.st_info) != STB_WEAK)
          symbols.needed.emplace_back(name);
      } else if (isDescriptorSymbol(name)) {
        if (!symbols.descriptor.empty())
          throwError(DISC_RAL_ERROR_BAD_MODULE, "'", path,
                     "' holds more than one module: '", symbols.descriptor,
                     "' and '", name, "'");
        symbols.descriptor = name;
        symbols.address = symbol.st_value;
      }
    }
  }
  if (symbols.descriptor.empty())
    throwError(
        DISC_RAL_ERROR_BAD_MODULE, "'", path,
        "' is not a DISC RAL bundle: it exports no '" DISC_RAL_MODULE_SYMBOL
        "'");
  return symbols;
}
