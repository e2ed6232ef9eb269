//===- Tool.h - What all of disc-run's files use ----------------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_TOOL_H
#define DISC_RAL_TOOLS_DISC_RUN_TOOL_H

#include "Core/Error.h"
#include "Host/Text.h"

#include <cstdio>

namespace disc_ral::runner {

using namespace host;

/// Prints "disc-run: KIND: TEXT" on standard error.
inline void tellUser(const char *kind, const std::string &text) {
  std::fflush(stdout);
  std::fprintf(stderr, "disc-run: %s: %s\n", kind, text.c_str());
}

/// Runs `body`, and starts any failure's message with what it is about.
template <typename Body>
void withSubject(const std::string &subject, Body body) {
  try {
    body();
  } catch (const runtime::Error &error) {
    runtime::throwError(error.code, subject, ": ", error.message);
  }
}

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_TOOL_H
