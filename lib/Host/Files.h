//===- Files.h - Reading, and writing atomically ----------------*- C++ -*-===//

#ifndef DISC_RAL_HOST_FILES_H
#define DISC_RAL_HOST_FILES_H

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace disc_ral::host {

bool endsWith(std::string_view path, std::string_view suffix);
/// These follow symbolic links.
bool exists(const std::string &path);
bool isFolder(const std::string &path);
bool isRegularFile(const std::string &path);

/// These read to the end. The last leaves the reason for a failure in `errno`.
std::string readStandardInput();
std::string readFile(const std::string &path);
std::optional<std::string> tryReadFile(const std::string &path);

/// A file that appears whole on `commit`, or not at all. A path that is a
/// device or a pipe is written directly.
class AtomicFile {
public:
  explicit AtomicFile(const std::string &path);
  /// With all of its content.
  AtomicFile(const std::string &path,
             std::initializer_list<std::string_view> pieces);
  AtomicFile(const AtomicFile &) = delete;
  AtomicFile &operator=(const AtomicFile &) = delete;
  ~AtomicFile();

  void append(std::string_view bytes);
  /// Reports a write that failed late. `commit` does so too.
  void close();
  void commit();
  /// For a signal handler: appends and commits, if it can.
  void commitInCrash(std::initializer_list<std::string_view> pieces) noexcept;
  /// Whether a write has thrown.
  bool hasFailed() const { return failed; }

private:
  std::string path, destination;
  /// -1 once it is closed.
  int descriptor = -1;
  bool failed = false;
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
  /// Returns the path, and leaves the folder for good.
  std::string keep();

private:
  std::string path;
};

/// Makes a folder and those above it, where they are missing.
void createFolders(const std::string &path);
/// Makes a folder that appears only once `fill` has filled it under another
/// name.
void createFolderWhole(const std::string &path,
                       const std::function<void(const std::string &)> &fill);

/// Removes a file, or a folder with its content. Failures are ignored.
void removeAll(const std::string &path);

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_FILES_H
