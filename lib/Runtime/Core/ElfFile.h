//===- ElfFile.h - Checks a library before it is mapped ---------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_ELFFILE_H
#define DISC_RAL_RUNTIME_CORE_ELFFILE_H

#include <cstdint>
#include <string>
#include <vector>

namespace disc_ral::runtime {

/// Owns a file descriptor, or -1.
class FileDescriptor {
public:
  explicit FileDescriptor(int number) : number(number) {}
  FileDescriptor(const FileDescriptor &) = delete;
  FileDescriptor &operator=(const FileDescriptor &) = delete;
  ~FileDescriptor();
  int get() const { return number; }

private:
  int number;
};

/// A whole shared library for this machine. The dynamic loader maps a truncated
/// one without complaint, and the process then dies of SIGBUS.
class ElfFile {
public:
  explicit ElfFile(const std::string &path);

  const std::string &getPath() const { return path; }
  int getDescriptor() const { return file.get(); }
  uint64_t getSize() const { return size; }

  struct Symbols {
    std::vector<std::string> defined;
    /// Undefined and not weak.
    std::vector<std::string> needed;
  };
  Symbols readDynamicSymbols() const;

private:
  void checkRange(uint64_t offset, uint64_t bytes) const;
  template <typename T>
  std::vector<T> read(uint64_t offset, uint64_t count) const;

  std::string path;
  FileDescriptor file;
  uint64_t size = 0;
  uint64_t sectionsOffset = 0;
  uint64_t numSections = 0;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_ELFFILE_H
