//===- ElfFile.h - Reads a library without mapping it -----------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_ELFFILE_H
#define DISC_RAL_RUNTIME_CORE_ELFFILE_H

#include "Core/FileDescriptor.h"
#include "disc-ral-c/elf_format.h"

#include <map>
#include <string>
#include <vector>

namespace disc_ral::runtime {

/// A whole shared library, for any machine. The dynamic loader maps a truncated
/// one without complaint, and the process then dies of SIGBUS.
class ElfFile {
public:
  explicit ElfFile(const std::string &path);

  const std::string &getPath() const { return path; }
  int getDescriptor() const { return file.get(); }
  uint64_t getSize() const { return size; }
  /// For the functions of elf_format.h, which throw where the file is short.
  const disc_ral_elf_t *getElf() const { return &elf; }

  /// Throws unless the library is for this machine.
  void checkArchitecture() const;

  struct Symbols {
    /// The module descriptor's name, and its address in the library.
    std::string descriptor;
    uint64_t address = 0;
    /// Undefined and not weak.
    std::vector<std::string> needed;
  };
  /// Throws unless the library exports one module.
  Symbols readBundleSymbols() const;

  /// That range of the file, which lasts as long as this object.
  const char *read(uint64_t offset, uint64_t bytes);
  /// Says that the file refers to bytes that it does not have.
  [[noreturn]] void reject() const;

private:
  void checkRange(uint64_t offset, uint64_t bytes) const;

  std::string path;
  FileDescriptor file;
  uint64_t size = 0;
  disc_ral_elf_t elf = {};
  /// What has been read, by offset and size.
  std::map<std::pair<uint64_t, uint64_t>, std::string> ranges;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_ELFFILE_H
