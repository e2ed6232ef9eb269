//===- BundleFiles.h - Tells a bundle's files from a user's ---------------===//

#ifndef DISC_RAL_FILES_BUNDLEFILES_H
#define DISC_RAL_FILES_BUNDLEFILES_H

#include <string>
#include <string_view>

namespace disc_ral_files {

/// The line to append to a header, an object or a library: its checksum.
std::string makeSeal(std::string_view content);

/// Whether `path` is one of a bundle's files, with no edit since.
bool isBundleFile(const std::string &path);

/// Says why a bundle's file must not take the place of `path`. Empty if it may.
std::string findObstacle(const std::string &path);

} // namespace disc_ral_files

#endif // DISC_RAL_FILES_BUNDLEFILES_H
