//===- Paths.h - Tells whether two paths name one file --------------------===//

#ifndef DISC_RAL_FILES_PATHS_H
#define DISC_RAL_FILES_PATHS_H

#include <string>
#include <vector>

namespace disc_ral_files {

/// Where `path` leads through its links, whether or not a file is there yet.
std::string resolve(const std::string &path);

/// Equal for all names of one file or folder, present or future. Empty for an
/// empty path, a device or a pipe, which hold nothing to lose.
std::string identify(const std::string &path);

/// A file that a command names, and as what, such as "--output".
struct Use {
  std::string role, path;
};

/// Says which output is also an input or another output. Empty if none is.
std::string findClash(const std::vector<Use> &inputs,
                      const std::vector<Use> &outputs);

} // namespace disc_ral_files

#endif // DISC_RAL_FILES_PATHS_H
