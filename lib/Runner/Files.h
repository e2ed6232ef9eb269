//===- Files.h - Reading, and writing atomically ----------------*- C++ -*-===//

#ifndef DISC_RAL_RUNNER_FILES_H
#define DISC_RAL_RUNNER_FILES_H

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace disc_ral::runner {

/// These read to the end. The last leaves the reason for a failure in `errno`.
std::string readStandardInput();
std::string readFile(const std::string &path);
std::optional<std::string> tryReadFile(const std::string &path);

/// A file that appears whole on `commit`, or not at all. A path that is a
/// device or a pipe is written directly.
class AtomicFile {
public:
  AtomicFile(const std::string &path,
             std::initializer_list<std::string_view> pieces);
  AtomicFile(const AtomicFile &) = delete;
  AtomicFile &operator=(const AtomicFile &) = delete;
  ~AtomicFile();

  void commit();

private:
  std::string destination;
  /// Empty once there is nothing left to rename.
  std::string temporary;
};

/// A private folder that is removed with this object.
class TemporaryFolder {
public:
  /// Makes it in `preferred` if that is possible, else in the system's place.
  explicit TemporaryFolder(const std::string &preferred = "");
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;
  ~TemporaryFolder();

  const std::string &getPath() const { return path; }

private:
  std::string path;
};

/// Removes a file, or a folder with its content. Failures are ignored.
void removeAll(const std::string &path);

} // namespace disc_ral::runner

#endif // DISC_RAL_RUNNER_FILES_H
