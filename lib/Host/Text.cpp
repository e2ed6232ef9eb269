//===- Text.cpp - Names from the user's IR, kept as text ------------------===//

#include "Host/Text.h"
#include "Core/CallName.h"

#include <algorithm>
#include <cstdio>
#include <nlohmann/json.hpp>

using namespace disc_ral;

static bool isLetterOrDigit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         (c >= '0' && c <= '9');
}

std::string host::escapeForTerminal(std::string_view text) {
  std::string escaped;
  for (unsigned char c : text) {
    if (c >= ' ' && c != 0x7f)
      escaped += char(c);
    else
      escaped += {'\\', "01234567"[c >> 4], "0123456789ABCDEF"[c & 15]};
  }
  return escaped;
}

std::string host::quoteForShell(std::string_view text) {
  if (!text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
        return isLetterOrDigit(c) ||
               std::string_view("_-+./,:").find(c) != std::string_view::npos;
      }))
    return std::string(text);
  std::string quoted = "'";
  for (char c : text)
    quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string host::quoteForJson(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/false,
                                   nlohmann::json::error_handler_t::replace);
}

std::string host::toFileName(std::string_view name) {
  std::string file(name.substr(0, 48));
  std::replace_if(
      file.begin(), file.end(), [](char c) { return !isLetterOrDigit(c); },
      '_');
  return file;
}

bool host::isSameName(std::string_view a, std::string_view b) {
  auto isAscii = [](std::string_view text) {
    return std::all_of(text.begin(), text.end(),
                       [](unsigned char c) { return c < 0x80; });
  };
  return a == b ||
         (!isAscii(a) && !isAscii(b) && quoteForJson(a) == quoteForJson(b));
}

std::string_view host::getShortName(std::string_view name, bool isKernel) {
  if (isKernel) {
    size_t colons = name.find("::");
    return colons == name.npos ? name : name.substr(colons + 2);
  }
  std::optional<runtime::CallName> parts = runtime::CallName::parse(name);
  return parts ? parts->target : name;
}

std::string host::formatDuration(double nanoseconds) {
  const char *units[] = {"ns", "us", "ms", "s"};
  int unit = 0;
  double value = nanoseconds;
  for (; value >= 999.5 && unit < 3; ++unit)
    value /= 1000;
  int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  char text[48];
  std::snprintf(text, sizeof(text), "%.*f %s", decimals, value, units[unit]);
  return text;
}
