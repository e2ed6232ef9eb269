//===- ElfFile.cpp - Checks a library before it is mapped -----------------===//

#include "Core/ElfFile.h"
#include "Core/Error.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace disc_ral::runtime;

using Header = ElfW(Ehdr);
using Segment = ElfW(Phdr);
using Section = ElfW(Shdr);
using Symbol = ElfW(Sym);

/// The linker's name for the header of the file that holds this code.
extern "C" __attribute__((visibility("hidden"))) const Header __ehdr_start;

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

FileDescriptor::~FileDescriptor() {
  if (number >= 0)
    close(number);
}

void ElfFile::checkRange(uint64_t offset, uint64_t bytes) const {
  if (offset > size || bytes > size - offset)
    throwError(DISC_RAL_ERROR_BAD_MODULE, "'", path,
               "' is truncated or damaged: its headers point past its ",
               countOf(size, "byte"));
}

template <typename T>
std::vector<T> ElfFile::read(uint64_t offset, uint64_t count) const {
  checkRange(offset, count * sizeof(T));
  std::vector<T> items(count);
  auto *bytes = reinterpret_cast<char *>(items.data());
  for (size_t done = 0, total = count * sizeof(T); done < total;) {
    ssize_t got = pread(file.get(), bytes + done, total - done, offset + done);
    if (got > 0)
      done += got;
    else if (got == 0 || errno != EINTR)
      throwError(DISC_RAL_ERROR_BAD_MODULE, "cannot read '", path, "'");
  }
  return items;
}

ElfFile::ElfFile(const std::string &path)
    // Opening a pipe must not block.
    : path(path), file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status;
  if (file.get() < 0 || fstat(file.get(), &status) != 0)
    throwError(DISC_RAL_ERROR_NOT_FOUND, "cannot open '", path,
               "': ", static_cast<const char *>(std::strerror(errno)));
  size = status.st_size;
  if (!S_ISREG(status.st_mode) || size < SELFMAG ||
      std::memcmp(read<char>(0, SELFMAG).data(), ELFMAG, SELFMAG) != 0)
    throwError(DISC_RAL_ERROR_BAD_MODULE, "'", path,
               "' is not a shared library");

  Header header = read<Header>(0, 1).front();
  if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
      header.e_ident[EI_DATA] != __ehdr_start.e_ident[EI_DATA] ||
      header.e_machine != __ehdr_start.e_machine)
    throwError(
        DISC_RAL_ERROR_BAD_MODULE, "'", path,
        "' was built for another architecture: ", nameArchitecture(header),
        ", and this is ", nameArchitecture(__ehdr_start));
  if (header.e_type != ET_DYN)
    throwError(DISC_RAL_ERROR_BAD_MODULE, "'", path,
               "' is not a shared library",
               header.e_type == ET_REL ? " but an object file" : "");

  for (const Segment &segment : read<Segment>(header.e_phoff, header.e_phnum))
    checkRange(segment.p_offset, segment.p_filesz);
  sectionsOffset = header.e_shoff;
  numSections = header.e_shnum;
  checkRange(sectionsOffset, numSections * sizeof(Section));
}

ElfFile::Symbols ElfFile::readDynamicSymbols() const {
  Symbols symbols;
  std::vector<Section> sections = read<Section>(sectionsOffset, numSections);
  for (const Section &section : sections) {
    if (section.sh_type != SHT_DYNSYM || section.sh_link >= sections.size())
      continue;
    const Section &strings = sections[section.sh_link];
    std::vector<char> names = read<char>(strings.sh_offset, strings.sh_size);
    names.push_back('\0');
    for (const Symbol &symbol :
         read<Symbol>(section.sh_offset, section.sh_size / sizeof(Symbol))) {
      if (symbol.st_name == 0 || symbol.st_name >= names.size())
        continue;
      if (symbol.st_shndx != SHN_UNDEF)
        symbols.defined.emplace_back(&names[symbol.st_name]);
      else if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK)
        symbols.needed.emplace_back(&names[symbol.st_name]);
    }
  }
  return symbols;
}
