//===- Options.h - Options.def, as types and a table ------------*- C++ -*-===//
//
// It needs no LLVM, and serves the compiler, disc-run and Python.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_OPTIONS_H
#define DISC_RAL_OPTIONS_H

#include <string>
#include <type_traits>
#include <vector>

namespace disc_ral_options {

enum class Kind {
  Switch,
  /// From 0 to 3, as in "-O2".
  Level,
  Text,
  Path,
  /// Words between commas. Its flag may be repeated, as may the next two.
  List,
  /// Such a list, kept as one string.
  Joined,
  /// One in each flag.
  Paths,
};

enum class Effect {
  /// It shapes the bundle.
  Code,
  /// It only writes other files, which a hit in the compile cache would not.
  Files,
};

template <Kind K>
using Value = std::conditional_t<
    K == Kind::Switch, bool,
    std::conditional_t<
        K == Kind::Level, unsigned,
        std::conditional_t<K == Kind::List || K == Kind::Paths,
                           std::vector<std::string>, std::string>>>;

inline constexpr unsigned defaultLevel = 3;

template <Kind K>
Value<K> getDefault() {
  if constexpr (K == Kind::Level)
    return defaultLevel;
  else
    return {};
}

enum class Id {
#define DISC_RAL_FLAG(FIELD, ...) FIELD,
#include "disc-ral/Options.def"
};

/// A row of Options.def.
struct Option {
  bool isPath() const { return kind == Kind::Path || kind == Kind::Paths; }
  bool mayRepeat() const {
    return kind == Kind::List || kind == Kind::Joined || kind == Kind::Paths;
  }

  /// The argument that gives `text` to disc-compile. A switch ignores `text`.
  std::string spell(const std::string &text) const {
    std::string word = std::string(flag[1] ? "--" : "-") + flag;
    return kind == Kind::Switch
               ? word
               : word + (kind == Kind::Level ? "" : "=") + text;
  }

  Id id;
  Kind kind;
  const char *flag, *value;
  Effect effect;
  bool isForRun;
  const char *keyword, *help;
};

inline constexpr Option all[] = {
#define DISC_RAL_FLAG(FIELD, KIND, FLAG, VALUE, EFFECT, RUN, KEYWORD, HELP)    \
  {Id::FIELD, Kind::KIND, FLAG, VALUE, Effect::EFFECT, RUN, KEYWORD, HELP},
#include "disc-ral/Options.def"
};

constexpr const Option &get(Id id) { return all[static_cast<size_t>(id)]; }

} // namespace disc_ral_options

#endif // DISC_RAL_OPTIONS_H
