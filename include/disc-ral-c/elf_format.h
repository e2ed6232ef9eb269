//===- elf_format.h - Reads the ELF files that hold code ----------*- C -*-===//
//
// Bundles and cubins, of either class and byte order. Each struct comes back in
// its 64-bit form, with the fields that we use and zeros for the rest.
// Applications do not need this header.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_C_ELF_FORMAT_H
#define DISC_RAL_C_ELF_FORMAT_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// NOLINTBEGIN(modernize-use-nullptr): this is C.

typedef struct disc_ral_elf_t {
  /// Returns that range of the file, which must stay valid. For a range that is
  /// not all in the file, it returns null or does not return. The functions
  /// below take null for zeros.
  const void *(*read)(void *source, uint64_t offset, uint64_t bytes);
  void *source;
  Elf64_Ehdr header;
} disc_ral_elf_t;

static inline bool disc_ral_elf_is_64(const disc_ral_elf_t *elf) {
  return elf->header.e_ident[EI_CLASS] != ELFCLASS32;
}

/// The number at `offset` in `record`, in the file's byte order.
static inline uint64_t disc_ral_elf_number(const disc_ral_elf_t *elf,
                                           const void *record, size_t offset,
                                           size_t bytes) {
  bool is_big = elf->header.e_ident[EI_DATA] == ELFDATA2MSB;
  const unsigned char *digits = (const unsigned char *)record;
  uint64_t number = 0;
  for (size_t i = 0; record && i < bytes; ++i)
    number = number << 8 | digits[offset + (is_big ? i : bytes - 1 - i)];
  return number;
}

/// The size of a struct in the file. `kind` is such as `Shdr`.
#define DISC_RAL_ELF_SIZE(elf, kind)                                           \
  ((uint64_t)(disc_ral_elf_is_64(elf) ? sizeof(Elf64_##kind)                   \
                                      : sizeof(Elf32_##kind)))

#define DISC_RAL_ELF_GET(type, field)                                          \
  disc_ral_elf_number(elf, record, offsetof(type, field),                      \
                      sizeof(((type *)0)->field))
#define DISC_RAL_ELF_COPY(kind, field)                                         \
  wide.field = disc_ral_elf_is_64(elf) ? DISC_RAL_ELF_GET(Elf64_##kind, field) \
                                       : DISC_RAL_ELF_GET(Elf32_##kind, field)

/// Struct `index` of the `count` at `offset`, or null. The table is asked for
/// whole, so that `read` can keep it.
static inline const void *disc_ral_elf_record(const disc_ral_elf_t *elf,
                                              uint64_t offset, uint64_t count,
                                              uint64_t size, uint64_t index) {
  const void *table =
      index < count ? elf->read(elf->source, offset, count * size) : NULL;
  return table ? (const char *)table + index * size : NULL;
}

/// Reads the header, once `read` and `source` are set. Returns whether the file
/// starts with one.
static inline bool disc_ral_elf_open(disc_ral_elf_t *elf) {
  const void *record = elf->read(elf->source, 0, EI_NIDENT);
  if (!record || memcmp(record, ELFMAG, SELFMAG) != 0)
    return false;
  memcpy(elf->header.e_ident, record, EI_NIDENT);
  Elf64_Ehdr wide = elf->header;
  record = elf->read(elf->source, 0, DISC_RAL_ELF_SIZE(elf, Ehdr));
  DISC_RAL_ELF_COPY(Ehdr, e_type);
  DISC_RAL_ELF_COPY(Ehdr, e_machine);
  DISC_RAL_ELF_COPY(Ehdr, e_phoff);
  DISC_RAL_ELF_COPY(Ehdr, e_shoff);
  DISC_RAL_ELF_COPY(Ehdr, e_flags);
  DISC_RAL_ELF_COPY(Ehdr, e_phnum);
  DISC_RAL_ELF_COPY(Ehdr, e_shnum);
  DISC_RAL_ELF_COPY(Ehdr, e_shstrndx);
  elf->header = wide;
  return record != NULL;
}

/// Where the later of the tables of segments and of sections ends. A linker
/// ends the file there.
static inline uint64_t disc_ral_elf_end(const disc_ral_elf_t *elf) {
  uint64_t segments =
      elf->header.e_phoff + elf->header.e_phnum * DISC_RAL_ELF_SIZE(elf, Phdr);
  uint64_t sections =
      elf->header.e_shoff + elf->header.e_shnum * DISC_RAL_ELF_SIZE(elf, Shdr);
  return segments > sections ? segments : sections;
}

static inline Elf64_Phdr disc_ral_elf_segment(const disc_ral_elf_t *elf,
                                              uint64_t index) {
  const void *record =
      disc_ral_elf_record(elf, elf->header.e_phoff, elf->header.e_phnum,
                          DISC_RAL_ELF_SIZE(elf, Phdr), index);
  Elf64_Phdr wide = {0};
  DISC_RAL_ELF_COPY(Phdr, p_type);
  DISC_RAL_ELF_COPY(Phdr, p_offset);
  DISC_RAL_ELF_COPY(Phdr, p_vaddr);
  DISC_RAL_ELF_COPY(Phdr, p_filesz);
  return wide;
}

static inline Elf64_Shdr disc_ral_elf_section(const disc_ral_elf_t *elf,
                                              uint64_t index) {
  const void *record =
      disc_ral_elf_record(elf, elf->header.e_shoff, elf->header.e_shnum,
                          DISC_RAL_ELF_SIZE(elf, Shdr), index);
  Elf64_Shdr wide = {0};
  DISC_RAL_ELF_COPY(Shdr, sh_name);
  DISC_RAL_ELF_COPY(Shdr, sh_type);
  DISC_RAL_ELF_COPY(Shdr, sh_offset);
  DISC_RAL_ELF_COPY(Shdr, sh_size);
  DISC_RAL_ELF_COPY(Shdr, sh_link);
  return wide;
}

/// Reads symbol `index` of `table`. Returns false if there is none.
static inline bool disc_ral_elf_symbol(const disc_ral_elf_t *elf,
                                       const Elf64_Shdr *table, uint64_t index,
                                       Elf64_Sym *symbol) {
  uint64_t size = DISC_RAL_ELF_SIZE(elf, Sym);
  const void *record = disc_ral_elf_record(elf, table->sh_offset,
                                           table->sh_size / size, size, index);
  Elf64_Sym wide = {0};
  DISC_RAL_ELF_COPY(Sym, st_name);
  DISC_RAL_ELF_COPY(Sym, st_info);
  DISC_RAL_ELF_COPY(Sym, st_other);
  DISC_RAL_ELF_COPY(Sym, st_shndx);
  DISC_RAL_ELF_COPY(Sym, st_value);
  *symbol = wide;
  return record != NULL;
}

/// The same for a relocation in a section of type SHT_RELA.
static inline bool disc_ral_elf_relocation(const disc_ral_elf_t *elf,
                                           const Elf64_Shdr *table,
                                           uint64_t index,
                                           Elf64_Rela *relocation) {
  uint64_t size = DISC_RAL_ELF_SIZE(elf, Rela);
  const void *record = disc_ral_elf_record(elf, table->sh_offset,
                                           table->sh_size / size, size, index);
  Elf64_Rela wide = {0};
  DISC_RAL_ELF_COPY(Rela, r_offset);
  DISC_RAL_ELF_COPY(Rela, r_addend);
  *relocation = wide;
  return record != NULL;
}

/// The string at `offset` in section `table`. It is empty unless it ends there.
static inline const char *disc_ral_elf_string(const disc_ral_elf_t *elf,
                                              uint64_t table, uint64_t offset) {
  Elf64_Shdr strings = disc_ral_elf_section(elf, table);
  const void *start =
      disc_ral_elf_record(elf, strings.sh_offset, strings.sh_size, 1, offset);
  return start && memchr(start, 0, strings.sh_size - offset)
             ? (const char *)start
             : "";
}

#undef DISC_RAL_ELF_COPY
#undef DISC_RAL_ELF_GET

// NOLINTEND(modernize-use-nullptr)

#endif // DISC_RAL_C_ELF_FORMAT_H
