//===- CompileFlags.h - What is passed on to disc-compile -------*- C++ -*-===//

#ifndef DISC_RAL_TOOLS_DISC_RUN_COMPILEFLAGS_H
#define DISC_RAL_TOOLS_DISC_RUN_COMPILEFLAGS_H

#include "disc-ral/Options.h"

#include <map>

namespace disc_ral::runner {

using OptionId = disc_ral_options::Id;
using disc_ral_options::Effect;

/// The values that were given to the options of Options.def.
class CompileFlags {
public:
  /// A switch's value is empty.
  void add(OptionId id, const std::string &value = "") {
    values.emplace(id, value);
  }

  bool has(OptionId id) const { return values.count(id) != 0; }
  /// Empty if it was not given.
  std::string get(OptionId id) const;
  std::vector<std::string> getAll(OptionId id) const;

  /// The arguments for the options with that effect. `mapPath` may change each
  /// path.
  std::vector<std::string>
  spell(Effect effect,
        std::string (*mapPath)(const std::string &) = nullptr) const;

  /// The first of them as the user wrote it, or empty.
  std::string firstFlag;

private:
  std::multimap<OptionId, std::string> values;
};

} // namespace disc_ral::runner

#endif // DISC_RAL_TOOLS_DISC_RUN_COMPILEFLAGS_H
