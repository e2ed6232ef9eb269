//===- Text.h - Names from the user's IR, kept as text ----------*- C++ -*-===//

#ifndef DISC_RAL_HOST_TEXT_H
#define DISC_RAL_HOST_TEXT_H

#include <cstdint>
#include <string>
#include <string_view>

namespace disc_ral::host {

/// With control characters spelled as MLIR does, such as `\0A`.
std::string escapeForTerminal(std::string_view text);
/// One word for a POSIX shell.
std::string quoteForShell(std::string_view text);
/// A JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string quoteForJson(std::string_view text);
/// A short run of letters, digits and '_'. Different names may give the same.
std::string toFileName(std::string_view name);

/// Whether they are equal once JSON has held either.
bool isSameName(std::string_view a, std::string_view b);

/// The kernel of "module::kernel", or the target of a call name.
std::string_view getShortName(std::string_view name, bool isKernel);

/// Three digits and a unit, such as "12.3 us".
std::string formatDuration(double nanoseconds);

} // namespace disc_ral::host

#endif // DISC_RAL_HOST_TEXT_H
