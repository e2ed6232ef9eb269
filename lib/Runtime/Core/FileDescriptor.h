//===- FileDescriptor.h - Owns an open file ---------------------*- C++ -*-===//

#ifndef DISC_RAL_RUNTIME_CORE_FILEDESCRIPTOR_H
#define DISC_RAL_RUNTIME_CORE_FILEDESCRIPTOR_H

#include <unistd.h>

namespace disc_ral::runtime {

/// Owns a file descriptor, or -1.
class FileDescriptor {
public:
  explicit FileDescriptor(int number) : number(number) {}
  FileDescriptor(const FileDescriptor &) = delete;
  FileDescriptor &operator=(const FileDescriptor &) = delete;
  ~FileDescriptor() {
    if (number >= 0)
      close(number);
  }
  int get() const { return number; }

private:
  int number;
};

} // namespace disc_ral::runtime

#endif // DISC_RAL_RUNTIME_CORE_FILEDESCRIPTOR_H
