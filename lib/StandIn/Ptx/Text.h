//===- Text.h - Builds messages ---------------------------------*- C++ -*-===//

#ifndef DISC_RAL_STANDIN_PTX_TEXT_H
#define DISC_RAL_STANDIN_PTX_TEXT_H

#include <cstdint>
#include <sstream>

namespace ptx {

template <typename... Ts>
std::string join(const Ts &...pieces) {
  std::ostringstream text;
  (text << ... << pieces);
  return text.str();
}

inline std::string hex(uint64_t value) { return join("0x", std::hex, value); }

} // namespace ptx

#endif // DISC_RAL_STANDIN_PTX_TEXT_H
