//===- LibraryScope.cpp - Which libraries serve a file's symbols ----------===//

#include "Core/LibraryScope.h"

#include <cstddef>
#include <link.h>
#include <unistd.h>

/// The linker's name for the header of the file that holds this code.
extern "C" __attribute__((visibility("hidden"))) const ElfW(Ehdr) __ehdr_start;

namespace {
/// The dynamic section follows it, and then the strings.
struct Head {
  ElfW(Ehdr) header;
  ElfW(Phdr) segments[3];
  ElfW(Sym) noSymbol;
};
} // namespace

std::string
disc_ral::runtime::makeScopeLibrary(const std::vector<std::string> &names) {
  std::vector<ElfW(Dyn)> dynamic;
  auto addTag = [&](int tag, size_t value) {
    dynamic.push_back({tag, {value}});
  };
  std::string strings(1, '\0');
  for (const std::string &name : names) {
    addTag(DT_NEEDED, strings.size());
    strings.append(name.c_str(), name.size() + 1);
  }
  size_t dynamicBytes = (dynamic.size() + 5) * sizeof(dynamic[0]);
  addTag(DT_STRTAB, sizeof(Head) + dynamicBytes);
  addTag(DT_STRSZ, strings.size());
  addTag(DT_SYMTAB, offsetof(Head, noSymbol));
  addTag(DT_SYMENT, sizeof(Head::noSymbol));
  addTag(DT_NULL, 0);

  Head head = {__ehdr_start, {}, {}};
  head.header.e_type = ET_DYN;
  head.header.e_entry = head.header.e_shoff = 0;
  head.header.e_shnum = head.header.e_shstrndx = 0;
  head.header.e_phoff = offsetof(Head, segments);
  head.header.e_phnum = 0;
  auto addSegment = [&](int type, size_t start, size_t bytes, size_t align) {
    ElfW(Phdr) &segment = head.segments[head.header.e_phnum++];
    segment.p_type = type;
    segment.p_flags = PF_R | PF_W;
    segment.p_offset = segment.p_vaddr = segment.p_paddr = start;
    segment.p_filesz = segment.p_memsz = bytes;
    segment.p_align = align;
  };
  addSegment(PT_LOAD, 0, sizeof(Head) + dynamicBytes + strings.size(),
             getpagesize());
  addSegment(PT_DYNAMIC, sizeof(Head), dynamicBytes, alignof(ElfW(Dyn)));
  // Without it, the loader would make every stack executable.
  addSegment(PT_GNU_STACK, 0, 0, 0);

  return std::string(reinterpret_cast<char *>(&head), sizeof(head))
      .append(reinterpret_cast<char *>(dynamic.data()), dynamicBytes)
      .append(strings);
}
